"""Every option described once, for the command line's flags and the manual's tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, get_args, get_origin

from textcat.options.methods import METHODS, Changes
from textcat.options.resolved import COMMON_GROUPS


@dataclass
class Meaning:
    description: str
    choices: list[str]
    takes_numbers: bool
    methods: list[str] = field(default_factory=list, compare=False)
    """The methods for which the option means this; empty if it does for all."""

    def describe(self, spell: Callable[[str], str] = str) -> str:
        lead = "A number, or" if self.takes_numbers else "One of"
        values = f" {lead} {', '.join(map(spell, self.choices))}." if self.choices else ""
        return self.description + values


@dataclass
class OptionInfo:
    name: str
    is_switch: bool
    meanings: list[Meaning]

    @property
    def help(self) -> str:
        return " ".join(
            (f"For {', '.join(meaning.methods)}: " if meaning.methods else "") + meaning.describe()
            for meaning in self.meanings
        )


def catalogue() -> list[OptionInfo]:
    learner = OptionInfo("method", False, [Meaning("The learner.", list(METHODS), False)])
    options = {learner.name: learner}
    for method, group in [*((None, group) for group in COMMON_GROUPS), *METHODS.items()]:
        for name, definition in group.model_fields.items():
            kind = definition.annotation
            meanings = options.setdefault(name, OptionInfo(name, kind is bool, [])).meanings
            meaning = Meaning(definition.description or "", _choices(kind), _takes_numbers(kind))
            meanings += [meaning] * (meaning not in meanings)
            meanings[meanings.index(meaning)].methods += [method] if method else []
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
