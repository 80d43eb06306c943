"""Rewrite the manual's tables of methods, options, flags and settings from their definitions.

Each page keeps what stands above its marker. tests/test_docs.py fails while a page is stale.

    python scripts/reference_tables.py
"""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import product
from pathlib import Path

import typer
from pydantic import ByteSize
from typer.core import TyperArgument, TyperOption

import textcat_service.cli  # noqa: F401 - it adds the service's commands to the app
from textcat.cli.app import app
from textcat.options.catalogue import catalogue
from textcat.options.methods import METHODS
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import COMMON_GROUPS, DEFAULT_METHOD, Options
from textcat_service.settings import Settings, variable

Parameter = TyperArgument | TyperOption

DOCS = Path(__file__).parent.parent / "docs"
MARKER = "<!-- The rest is written by scripts/reference_tables.py. -->"

# A default that differs between any two of these is shown as following the data.
SHAPES = [
    CorpusShape.of(["word " * words] * texts, labels, multi_label)
    for words, texts, labels, multi_label in product(
        (5, 300), (200, 100_000), (2, 100), (False, True)
    )
]


def pages() -> dict[Path, str]:
    """What each page should hold."""
    sections = {
        DOCS / "options.md": option_sections(),
        DOCS / "command-line.md": flag_sections(),
        DOCS / "settings.md": setting_sections(),
    }
    return {
        path: "\n\n".join([path.read_text("utf-8").partition(MARKER)[0] + MARKER, *blocks]) + "\n"
        for path, blocks in sections.items()
    }


def option_sections() -> Iterator[str]:
    options = catalogue()
    yield "## Methods"
    yield table(
        ["`method`", "What it is", "Its own defaults"],
        ([f"`{method}`", summary(method), own_defaults(method)] for method in METHODS),
    )
    yield "## Method options"
    yield table(
        ["Option", "For", "Meaning"],
        (
            [code(option.name), codes(meaning.methods), meaning.describe(code)]
            for option in options
            for meaning in option.meanings
            if meaning.methods
        ),
    )
    for group in COMMON_GROUPS:
        fields = group.model_fields
        yield f"## {group.__name__.removesuffix('Options')} options"
        yield table(
            ["Option", "Default", "Meaning"],
            (
                [f"`{o.name}`", f"`{fields[o.name].default}`", o.meanings[0].describe(code)]
                for o in options
                if o.name in fields
            ),
        )


def summary(method: str) -> str:
    if method == "auto":
        return "A [search](methods.md#comparing-and-searching) among methods and features."
    opening = first_paragraph(inspect.getdoc(import_module(f"textcat.learners.{method}")))
    return opening + " The default." * (method == DEFAULT_METHOD)


def own_defaults(method: str) -> str:
    """Of the method's own options, and of the common ones that it changes."""
    common = {name: f.default for group in COMMON_GROUPS for name, f in group.model_fields.items()}
    options = Options.parse({"method": method})
    resolved = [options.for_data(shape).flat() for shape in SHAPES]
    shown = []
    for name, value in resolved[0].items():
        if any(other[name] != value for other in resolved):
            shown.append(f"`{name}` follows the data")
        elif name in METHODS[method].model_fields or value != common.get(name, value):
            shown.append(f"`{name}={value!r}`")
    return ", ".join(shown)


def flag_sections() -> Iterator[str]:
    # Options have a page of their own, so the flags made from them are only named.
    helps = {option.name: option.help for option in catalogue()}

    def is_option(parameter: Parameter) -> bool:
        return helps.get(str(parameter.name)) == (parameter.help or "")

    for name, command in typer.main.get_group(app).commands.items():
        shown = [p for p in command.params if isinstance(p, Parameter) and not p.hidden]
        own = [p for p in shown if not is_option(p)]
        yield f"## textcat {name}"
        yield first_paragraph(command.help)
        if own:
            yield table(["Argument", "Meaning"], map(flag_row, own))
        if flags := [flag for p in shown if is_option(p) for flag in spellings(p)]:
            yield f"It also takes these [options](options.md): {codes(flags)}."


def flag_row(parameter: Parameter) -> list[str]:
    value = parameter.metavar or str(parameter.name).upper()
    if isinstance(parameter, TyperArgument):
        return [f"`{value}`", parameter.help or ""]
    usage = ", ".join(spellings(parameter)) + ("" if parameter.is_flag else f" {value}")
    default: object = None if parameter.is_flag else parameter.default
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    notes = " Required." * parameter.required + f" Default: `{default}`." * (default is not None)
    return [f"`{usage}`", (parameter.help or "") + notes]


def spellings(parameter: Parameter) -> list[str]:
    return [*parameter.opts, *parameter.secondary_opts]


def setting_sections() -> Iterator[str]:
    limits = [name for name in Settings.model_fields if name.startswith("max_")]
    retention = [name for name in Settings.model_fields if name.startswith("keep_")]
    general = [name for name in Settings.model_fields if name not in limits + retention]
    for title, heading, names in (
        ("General", "Meaning", general),
        ("Limits", "What it limits", limits),
        ("Retention", "What is kept", retention),
    ):
        yield f"## {title}"
        yield table(["Variable", "Default", heading], map(setting_row, names))


def setting_row(name: str) -> list[str]:
    field = Settings.model_fields[name]
    if not field.description:
        raise ValueError(f"The setting {name} needs a description.")
    return [code(variable(name)), as_typed(field.default), field.description]


def as_typed(default: object) -> str:
    """A setting's default, as its variable would give it."""
    if default in (None, ""):
        return ""
    if isinstance(default, ByteSize):
        return code(default.human_readable(decimal=True).replace(".0", ""))
    return code(str(default).lower() if isinstance(default, bool) else str(default))


def first_paragraph(text: str | None) -> str:
    return " ".join((text or "").partition("\n\n")[0].split())


def code(name: str) -> str:
    return f"`{name}`"


def codes(names: Iterable[str]) -> str:
    return ", ".join(map(code, names))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, "utf-8")
