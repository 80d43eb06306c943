"""Every failure becomes an RFC 9457 problem detail, in a reply or in a job's `error`."""

import errno
import json
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from textcat import DataError, OptionError, TextcatError
from textcat_service.settings import Settings, variable

MEDIA_TYPE = "application/problem+json"

Shape = TypeVar("Shape", bound=BaseModel)

_log = logging.getLogger(__name__)


class Problem(BaseModel):
    """What went wrong, and how to mend it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str

    def body(self) -> bytes:
        # A detail may quote a lone surrogate, which only an ASCII escape can carry.
        return json.dumps(self.model_dump()).encode()


class ClientProblem(Problem):
    """A problem detail that also has its message where KServe's and Hugging Face's clients look."""

    error: str

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(**problem.model_dump(), error=problem.detail)


class ServiceError(Exception):
    """A failure whose status and message are meant for the client."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)

    @classmethod
    def over_limit(cls, status: int, what: str, settings: Settings, limit: str) -> Self:
        value = getattr(settings, limit)
        return cls(status, f"{what}. The limit is {value:,.12g}, set by {variable(limit)}.")

    @classmethod
    def disk_full(cls) -> Self:
        return cls(507, "The server's disk is full. Free some space, and try again.")

    @classmethod
    def busy(cls, waiting: str) -> Self:
        return cls(429, f"The server has too many {waiting} under way. Try again shortly.")

    @classmethod
    def no_examples(cls, name: str) -> Self:
        return cls(
            409,
            f"{name!r} has no stored examples, and a model file brings none. Send its "
            f"documents to /train, or to POST /models/{name}/examples.",
        )

    @classmethod
    def invalid(cls, errors: Sequence[Mapping[str, Any]]) -> Self:
        """Return a 422 for pydantic's errors, without the input, which may be huge or private."""
        return cls(422, " ".join(_describe(error) for error in errors[:3]))

    @classmethod
    def of(cls, error: Exception) -> "ServiceError":
        """Return any error as a ServiceError.

        One that nobody foresaw is logged, and its message is kept from the client.
        """
        match error:
            case ServiceError():
                return error
            case _ if _lacked_space(error):
                return cls.disk_full()
            case DataError() | OptionError():
                return cls(422, str(error))
            case MemoryError():
                return cls(507, "The server ran out of memory. Send less data, or give it more.")
        _log.error("Unexpected failure", exc_info=error)
        return cls(500, "The server failed. Its log has the cause.")


class OutageError(ServiceError):
    """The database or the store does not answer. Unlike other failures, waiting mends this one."""

    def __init__(self, detail: str) -> None:
        super().__init__(503, detail)
        self.args = (detail,)  # from which it is made again, when a child process sends it


def unusable_folder(folder: Path, cause: object) -> TextcatError:
    return TextcatError(
        f"Cannot keep models in {folder}: {cause}. Name another folder with --data."
    )


def parse_json(shape: type[Shape], body: bytes) -> Shape:
    try:
        return shape.model_validate_json(body)
    except ValidationError as failure:
        raise ServiceError.invalid(failure.errors(include_input=False)) from None


def _lacked_space(error: BaseException | None) -> bool:
    """Return whether `error`, or one that led to it, is from a lack of disk space.

    The engine wraps a failed write in an error meant for someone who chose the path.
    """
    while error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return True
        error = error.__context__
    return False


def _describe(error: Mapping[str, Any]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step:.80}" for step in error["loc"])
    place = "".join(steps).removeprefix(".") or "The request"
    advice = " Send JSON, encoded as UTF-8." if error["type"] == "json_invalid" else ""
    return f"{place}: {error['msg'].removeprefix('Value error, ')}.{advice}"
