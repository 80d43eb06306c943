"""`textcat evaluate`"""

from pathlib import Path, PurePath
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, say

_GATE_FAILED = 3


def evaluate(
    model_path: arguments.ModelPath,
    file: arguments.File,
    against: Annotated[
        Path | None,
        typer.Option(metavar="OLD_MODEL", help="Fail if really worse than this, on any label."),
    ] = None,
    min_accuracy: Annotated[
        str | None, typer.Option(metavar="X", help="Fail below this accuracy, such as 0.9.")
    ] = None,
    min_recall: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=X", help="Fail below this recall of a label. Repeatable."),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="REPORT", help="Also write a page with charts and worst mistakes."),
    ] = None,
    text: arguments.TextColumns = None,
    label: arguments.LabelColumns = None,
    label_separator: arguments.LabelSeparator = None,
    time: arguments.TimeColumn = None,
    group: arguments.GroupColumn = None,
    fields: arguments.FieldColumns = None,
    levels: arguments.LevelColumns = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    encoder: arguments.MovedEncoder = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Measure a model on a labelled file. It exits with 3 if the model fails a gate."""
    from textcat.evaluation.evaluate import evaluate_rows
    from textcat.model.loading import load
    from textcat.model.model import stages_of
    from textcat.options.common import Minimums

    recalls = ",".join(min_recall) if min_recall else None
    minimums = Minimums.parse({"min_accuracy": min_accuracy, "min_recall": recalls})
    if html:
        arguments.check_output(html, [model_path, against, file])
    model = load(model_path, encoder=encoder)
    old = load(against, encoder=encoder) if against else None
    corpus = arguments.read_corpus(
        file,
        text,
        label,
        label_separator,
        sheet=sheet,
        encoding=encoding,
        like=stages_of(model).precedent,
        time=time or "false",
        group=group,
        fields=fields,
        levels=levels,
    )
    examples, outcomes, report = evaluate_rows(model, corpus, old, minimums)
    if html:
        from textcat.evaluation.html.page import render_page
        from textcat.writers.write import output_file

        file_name = "standard input" if file == "-" else Path(file).name
        page = render_page(model, examples, outcomes, report, PurePath(model_path).name, file_name)
        with output_file(html) as stream:
            stream.write(page.encode(errors="replace"))
        say(f"Wrote the report to {html}.")
    if as_json:
        print_json(report.to_dict())
    else:
        print(report)
    if report.gate and not report.gate.passed:
        raise typer.Exit(_GATE_FAILED)
