"""Rewrite the manual's tables of methods, options, flags and settings from their definitions.

Each page keeps what stands above its marker. tests/test_docs.py fails while a page is stale.

    python scripts/reference_tables.py
"""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import typer
from pydantic import ByteSize
from typer.core import TyperArgument

import textcat_service.cli  # noqa: F401 - it adds the service's commands to the app
from textcat.cli.app import app
from textcat.options.catalogue import OptionInfo, catalogue
from textcat.options.methods import METHODS
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import COMMON_GROUPS, DEFAULT_METHOD, Options
from textcat_service.settings import Settings, variable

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
        path: "\n\n".join([path.read_text("utf-8").partition(MARKER)[0] + MARKER, *parts]) + "\n"
        for path, parts in sections.items()
    }


def option_sections() -> Iterator[str]:
    options = catalogue()
    yield "## Methods"
    yield table(
        ["`method`", "What it is", "Its own defaults", "Set from the data"],
        ([f"`{method}`", summary(method), *own_defaults(method)] for method in METHODS),
    )
    yield "## Method options"
    yield bullets(entry for option in options for entry in method_option_entries(option))
    for group in COMMON_GROUPS:
        fields = group.model_fields
        yield f"## {group.__name__.removesuffix('Options')} options"
        yield bullets(
            f"`{o.name}={fields[o.name].default!r}`: {o.meanings[0].describe(code)}"
            for o in options
            if o.name in fields
        )


def method_option_entries(option: OptionInfo) -> Iterator[str]:
    """Yield an entry for each meaning. A description is not repeated from the entry before."""
    previous = ""
    for meaning in option.meanings:
        if meaning.methods:
            text = meaning.describe(code)
            if meaning.description == previous:
                text = text.removeprefix(previous).strip() or text
            previous = meaning.description
            yield f"{code(option.name)} ({codes(meaning.methods)}): {text}"


def summary(method: str) -> str:
    if method == "auto":
        return "A [search](methods.md#comparing-and-searching) among methods and features."
    opening = first_paragraph(inspect.getdoc(import_module(f"textcat.learners.{method}")))
    return opening + " The default." * (method == DEFAULT_METHOD)


def own_defaults(method: str) -> tuple[str, str]:
    """Return the method's fixed defaults, and the options whose defaults follow the data.

    Both cover the method's own options, and the common ones that it changes.
    """
    common = {name: f.default for group in COMMON_GROUPS for name, f in group.model_fields.items()}
    options = Options.parse({"method": method})
    resolved = [options.for_data(shape).flat() for shape in SHAPES]
    fixed, varying = [], []
    for name, value in resolved[0].items():
        if any(other[name] != value for other in resolved):
            varying.append(name)
        elif name in METHODS[method].model_fields or value != common.get(name, value):
            fixed.append(f"{name}={value!r}")
    return codes(fixed), codes(varying)


def flag_sections() -> Iterator[str]:
    """`--help` describes each flag, and options have a page of their own."""
    helps = {option.name: option.help for option in catalogue()}

    def entry(name: str, command: Any) -> str:
        shown = [p for p in command.params if not p.hidden]
        own = [p for p in shown if helps.get(p.name) != p.help]
        arguments = [p.metavar or p.name.upper() for p in own if isinstance(p, TyperArgument)]
        flags = [p.opts[0] for p in own if not isinstance(p, TyperArgument)]
        takes = [*map(code, flags), *["[options](options.md)"] * (len(own) < len(shown))]
        usage = code(" ".join([name, *arguments]))
        return f"{usage}: {first_paragraph(command.help)} {', '.join(takes)}".rstrip()

    yield "## Commands"
    yield bullets(entry(*each) for each in typer.main.get_group(app).commands.items())


def setting_sections() -> Iterator[str]:
    limits = [name for name in Settings.model_fields if name.startswith("max_")]
    retention = [name for name in Settings.model_fields if name.startswith("keep_")]
    retention.remove("keep_alive_seconds")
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


def bullets(entries: Iterable[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, "utf-8")
