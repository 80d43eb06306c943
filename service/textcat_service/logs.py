"""One JSON object a line, on standard error. No line holds a user's text or a key."""

import json
import logging
import logging.config
import os
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from textcat import TextcatWarning

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """Formats a record as one JSON line. Pass more members as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            line["request_id"] = current
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = _without_messages(error)
        return json.dumps(line)


def configuration(level: str) -> dict[str, Any]:
    """Return the `logging.config.dictConfig` that uvicorn applies in each of its processes."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "textcat_service": {"level": level.upper()},
            "uvicorn.error": {"level": "INFO" if level == "debug" else level.upper()},
            # Its warnings quote the malformed body.
            "python_multipart": {"level": "CRITICAL"},
        },
    }


def configure(level: str = "warning") -> None:
    logging.config.dictConfig(configuration(level))
    logging.captureWarnings(True)
    # These quote users' data, so they belong in a result and not in the log.
    warnings.simplefilter("ignore", TextcatWarning)
    # On import, the hub's library adds a plain-text handler and takes its level from here.
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")


def _without_messages(error: BaseException) -> str:
    """The types and stacks of an error and its causes. A message could quote any input."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\n".join(map(_stack, reversed(chain)))


def _stack(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    reason = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
    return f"Traceback (most recent call last):\n{frames}{type(error).__qualname__}{reason}"
