"""Every option described once, for the command line's flags and the manual's tables."""

from dataclasses import dataclass, field
from typing import Literal, get_args, get_origin

from textcat.options.methods import METHODS, Changes
from textcat.options.resolved import COMMON_GROUPS


@dataclass
class OptionInfo:
    name: str
    description: str
    choices: list[str]
    is_switch: bool = False
    methods: list[str] = field(default_factory=list)
    """The methods that take it; empty if all do."""


def catalogue() -> list[OptionInfo]:
    options = {"method": OptionInfo("method", "The learner.", list(METHODS))}
    for method, group in [*((None, group) for group in COMMON_GROUPS), *METHODS.items()]:
        for name, definition in group.model_fields.items():
            new = OptionInfo(name, definition.description or "", [], definition.annotation is bool)
            option = options.setdefault(name, new)
            choices = _choices(definition.annotation)
            if choices and _takes_numbers(definition.annotation):
                option.description += f" A number, or {' or '.join(choices)} for {method}."
            else:
                option.choices = list(dict.fromkeys(option.choices + choices))
            option.methods += [method] if method else []
    return list(options.values())


def variations() -> list[Changes]:
    """Each method with its defaults, and with each other value that one of its options shows."""
    found: list[Changes] = []
    for method, group in METHODS.items():
        found += [{"method": method}] * (method != "auto")
        for name, definition in group.model_fields.items():
            values = [*_choices(definition.annotation), *(definition.examples or ())]
            found += [{"method": method, name: v} for v in values if v != definition.default]
    return found


def _choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for member in get_args(annotation) for choice in _choices(member)]


def _takes_numbers(annotation: object) -> bool:
    members = () if get_origin(annotation) in (dict, list, tuple) else get_args(annotation)
    return annotation in (int, float) or any(map(_takes_numbers, members))
