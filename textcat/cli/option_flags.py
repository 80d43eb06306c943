"""A flag for each training option, made from the options' own definitions."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import typer

from textcat.cli.short_help import HelpAll
from textcat.options.catalogue import OptionInfo, catalogue
from textcat.options.common import DecisionOptions

Command = TypeVar("Command", bound=Callable[..., None])


def with_fitting_flags(command: Command) -> Command:
    """Add the option flags, without those for decisions, calibration and the search.

    It is for commands that only cross-validate.
    """
    return with_option_flags(command, [*DecisionOptions.model_fields, "calibrate", "time_budget"])


def with_option_flags(command: Command, without: Sequence[str] = ()) -> Command:
    """Replace the command's `**options` by flags. Those that are not given arrive as None."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    left_out = {*signature.parameters, *without}
    flags = [_flag(option) for option in catalogue() if option.name not in left_out]
    kind = inspect.Parameter.KEYWORD_ONLY
    flags.append(inspect.Parameter("help_all", kind, default=False, annotation=HelpAll))
    command.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given. The engine parses their values, so errors read the same."""
    return {
        name: None if value in ("none", "None") and name not in ("clean", "idf", "norm") else value
        for name, value in options.items()
        if value is not None and name != "help_all"
    }


def _flag(option: OptionInfo) -> inspect.Parameter:
    flag = f"--{option.name.replace('_', '-')}"
    details = typer.Option(
        f"{flag}/--no-{flag[2:]}" if option.is_switch else flag,
        metavar=None if option.is_switch else "VALUE",
        help=option.help,
        show_default=False,
    )
    annotation = (
        Annotated[bool | None, details] if option.is_switch else Annotated[str | None, details]
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=None, annotation=annotation)
