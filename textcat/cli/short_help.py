"""Help that leads with the flags which most people need, and has the rest for the asking."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

_SECTIONS = {
    "Options": ["output", "methods", "json", "help", "help-all"],
    "Columns": ["text", "label", "time", "group", "fields", "levels"],
    "What the model is for": ["target-precision", "target-recall", "costs", "max-size"],
    "With few labelled texts, or none": ["descriptions", "unlabelled", "encoder"],
}


class ShortHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        if ctx.meta.get(__name__):
            super().format_options(ctx, formatter)
            return
        parameters = self.get_params(ctx)
        by_flag = {flag.lstrip("-"): each for each in parameters for flag in each.opts}
        sections = {"Arguments": [p for p in parameters if p.param_type_name == "argument"]}
        for title, flags in _SECTIONS.items():
            sections[title] = [by_flag[flag] for flag in flags if flag in by_flag]
        for title, own in sections.items():
            if own:
                with formatter.section(title):
                    formatter.write_dl([each.get_help_record(ctx) for each in own])


def _show_all(ctx: typer.Context, wanted: bool) -> None:
    if wanted:
        ctx.meta[__name__] = True
        print(ctx.get_help())
        raise typer.Exit


HelpAll = Annotated[
    bool,
    typer.Option(
        "--help-all",
        callback=_show_all,
        is_eager=True,
        help="Show every flag: more ways to read, the methods, and their options.",
    ),
]
