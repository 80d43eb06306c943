"""`textcat train`"""

import json
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_option_flags
from textcat.cli.terminal import print_json, progress_bar, show
from textcat.data.labels import Label
from textcat.data.precedent import Precedent
from textcat.errors import OptionError
from textcat.metrics.report import describe_report
from textcat.options.resolved import Options


@with_option_flags
def train(
    file: arguments.File,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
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
    label_map: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename a label, or drop it with OLD=. Repeatable."),
    ] = None,
    as_json: arguments.AsJson = False,
    **flags: Any,
) -> None:
    """Train a model on a labelled file, and say how well it will do."""
    options, changes = given(flags), _read_label_map(label_map or [])
    Options.parse(options)
    arguments.check_output(output, [file, validation, corrections])
    read = partial(arguments.read_corpus, text=text, label=label, label_separator=label_separator)
    corpus = read(
        file,
        id=id,
        sheet=sheet,
        encoding=encoding,
        time=time or ("false" if validation else None),
        group=group,
        fields=fields,
        levels=levels,
    )
    like = Precedent.of(corpus)
    checks = read(validation, encoding=encoding, like=like) if validation else None
    fixes = read(corrections, id=id, encoding=encoding, like=like) if corrections else None
    from textcat.training.train import train

    started = perf_counter()
    with progress_bar() as progress:
        model = train(
            corpus,
            validation=checks,
            corrections=fixes,
            label_map=changes,
            progress=progress,
            **options,
        )
    seconds = perf_counter() - started
    model.save(output)
    if as_json:
        report = model.report.to_dict() if model.report else None
        facts = {"labels": model.labels, "options": model.options, "warnings": model.warnings}
        print_json({"model": str(output), **facts, "report": report})
        return
    show(
        f"Trained {model.options['method']} on {len(model.labels):,} labels in {seconds:.1f} s, "
        f"and saved it as {output}."
    )
    if model.report:
        show(*describe_report(model.report, most_labels=8))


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
