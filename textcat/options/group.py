"""What all groups of options share: strict parsing, and errors that suggest the mend."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from textcat.errors import OptionError


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Return the group with `values` checked, or raise an OptionError.

        Values may be strings, as a command line or a form gives them.
        """
        for name, value in values.items():
            if name not in cls.model_fields:
                raise unknown_option(name, cls.model_fields)
            if isinstance(value, bool) and cls.model_fields[name].annotation is not bool:
                raise OptionError(f"{name} cannot be {value}: it is not an on/off option.")
        try:
            return cls.model_validate(values)
        except ValidationError as failure:
            raise OptionError(_describe(failure, values)) from None


def unknown_option(name: str, known: Iterable[str]) -> OptionError:
    known = sorted(known)
    hint = suggestion(name, known) or f"The options are {', '.join(known)}."
    return OptionError(f"There is no option {name!r}. {hint}")


def suggestion(word: object, candidates: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(word).lower()[:100], list(candidates), n=1)
    return f"Did you mean {close[0]!r}?" if close else ""


def _describe(failure: ValidationError, values: Mapping[str, Any]) -> str:
    # Each member of a union has its own complaint. The one that got furthest is the one meant.
    error = max(failure.errors(), key=lambda error: len(error["loc"]))
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not error["loc"]:
        return f"{reason}."
    name = str(error["loc"][0])
    message = f"{name} cannot be {values[name]!r:.80}: {reason}{'.' * (not reason.endswith('?'))}"
    if error["type"] == "float_parsing":
        message = (
            f"{name} cannot be {values[name]!r:.80}: it should be a number, written as in 0.95."
        )
    if error["type"] == "dict_type":
        message = f"{name} cannot be {values[name]!r:.80}: name the labels, as in {{'fraud': 0.9}}."
    limits = error.get("ctx", {})
    if limits.get("lt", limits.get("le")) == 1:
        return f"{message} Write 95% as 0.95."
    choices = [
        choice
        for each in failure.errors()
        if each["type"] == "literal_error" and each["loc"][0] == name
        for choice in each.get("ctx", {})["expected"].split("'")[1::2]
    ]
    return f"{message} {suggestion(values[name], choices)}".rstrip()
