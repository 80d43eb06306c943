"""`textcat train`"""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_option_flags
from textcat.cli.terminal import print_json, progress_bar, say, show, warn
from textcat.data.corpus import Corpus
from textcat.data.labels import Label
from textcat.data.precedent import Precedent
from textcat.display.wording import listing
from textcat.errors import OptionError
from textcat.metrics.report import describe_report
from textcat.options.resolved import Options

if TYPE_CHECKING:
    from textcat.batch.inputs import Input
    from textcat.readers.bundles import FirstRows


@with_option_flags
def train(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Labelled texts, or a quoted glob of parts; - is standard input.",
        ),
    ] = None,
    text: arguments.TextColumns = None,
    label: arguments.LabelColumns = None,
    label_separator: arguments.LabelSeparator = None,
    id: arguments.IdColumn = None,
    time: arguments.TimeColumn = None,
    group: arguments.GroupColumn = None,
    fields: arguments.FieldColumns = None,
    levels: arguments.LevelColumns = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Rows for the report and thresholds, never trained on."),
    ] = None,
    corrections: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Hard cases to train on, but never to measure on."),
    ] = None,
    descriptions: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="The labels, and what they mean. No FILE is then needed."
        ),
    ] = None,
    unlabelled: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Texts like those to come, to learn from too."),
    ] = None,
    label_map: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename a label, or drop it with OLD=. Repeatable."),
    ] = None,
    dask: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers."),
    ] = None,
    as_json: arguments.AsJson = False,
    **flags: Any,
) -> None:
    """Train a model on labelled files or on descriptions, and say how well it will do.

    Most files need only: textcat train tickets.csv -o model.textcat
    """
    options, changes = given(flags), _read_label_map(label_map or [])
    parsed = Options.parse(options)
    if not (files or descriptions):
        raise typer.BadParameter("Name a labelled FILE or, to start without one, --descriptions.")
    arguments.check_output(
        output, [*(files or ()), validation, corrections, descriptions, unlabelled]
    )
    from textcat.batch.cluster import connect
    from textcat.batch.inputs import Input
    from textcat.batch.reading import Reader
    from textcat.batch.train import train_on
    from textcat.cli import pools
    from textcat.readers.descriptions import read_descriptions
    from textcat.readers.read import wanted_columns
    from textcat.readers.source import InputFile
    from textcat.training.request import Request

    time = time or ("false" if validation else None)
    wanted = wanted_columns(text, label, id, time, group, fields, levels, label_separator)
    if not (files or corrections or validation) and wanted.needs_labels:
        raise typer.BadParameter(
            "--label, --time, --group, --fields and --levels are columns of a labelled FILE, and "
            "there is none. Of unlabelled rows, only the text is used."
        )
    started = perf_counter()
    inputs = [Input.named(file, sheet, encoding) for file in files or ()]
    arguments.check_output(output, [part.name for each in inputs for part, _ in each.parts])
    with ExitStack() as stack:
        cluster = None if dask is None else stack.enter_context(connect(dask))
        has_pool, announce = bool(descriptions or unlabelled), partial(_announce, inputs)
        rows = Reader(wanted, parsed, has_pool, cluster, announce, _skip).read(inputs)
        like = Precedent.of(rows) if isinstance(rows, Corpus) else rows.preparation.precedent
        read = partial(
            arguments.read_corpus, text=text, label=label, label_separator=label_separator
        )
        checks = read(validation, encoding=encoding, like=like) if validation else None
        fixes = read(corrections, id=id, encoding=encoding, like=like) if corrections else None
        described = pool = None
        if descriptions:
            described = read_descriptions(InputFile(descriptions, encoding=encoding))
            say(f"Read {len(described):,} labels from {descriptions}: {listing(described, 20)}.")
        if unlabelled and isinstance(rows, Corpus):  # which they always are, beside a pool
            source = InputFile(unlabelled, sheet=None if files else sheet, encoding=encoding)
            pool, read_from = stack.enter_context(pools.opened(source, text, like.text_columns))
            rows = replace(rows, text_columns=like.text_columns or read_from.text_columns)
        progress = stack.enter_context(progress_bar())
        model = train_on(
            rows, Request.of(options, changes, checks, fixes, described, pool, progress)
        )
    seconds = perf_counter() - started
    model.save(output)
    if as_json:
        report = model.report.to_dict() if model.report else None
        facts = {"labels": model.labels, "options": model.options, "warnings": model.warnings}
        print_json({"model": output, **facts, "report": report})
        return
    show(
        f"Trained {model.options['method']} on {len(model.labels):,} labels in {seconds:.1f} s, "
        f"and saved it as {output}."
    )
    if model.report:
        show(*describe_report(model.report, most_labels=8))
    if (change := model.diagnostics.get("changed_by_100_labels")) is not None:
        show(f"100 labelled texts now change the guess for {change:.1%} of the unlabelled ones.")


def _announce(inputs: Sequence["Input"], each: "Input", first: "FirstRows") -> None:
    what = f"Read {first.rows:,} texts"
    if len(each.parts) > 1:
        what = f"Reading {len(each.parts):,} parts: texts"
    elif not first.are_all:
        what = f"Reading {each.name}: texts"
    arguments.say_how_read(what, first.columns, advises=each.name == inputs[0].name)


def _skip(name: str) -> None:
    warn(f"Skipped {name}, which has no labels yet.")


def _read_label_map(entries: list[str]) -> dict[str, Label | None]:
    """Return the label map that `entries` give. Each is OLD=NEW, or a JSON object as over HTTP."""
    changes: dict[str, Label | None] = {}
    for entry in entries:
        old, equals, new = entry.partition("=")
        if entry.startswith("{"):
            try:
                changes |= json.loads(entry)
            except ValueError as error:
                raise OptionError(f"--label-map is not valid JSON: {error}.") from None
        elif equals:
            changes[old.strip()] = new.strip() or None
        else:
            raise OptionError(f"--label-map cannot be {entry!r}. Write OLD=NEW, or OLD= to drop.")
    return changes
