"""`textcat evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, say


def evaluate(
    model_path: arguments.ModelPath,
    file: arguments.File,
    html: Annotated[
        Path | None,
        typer.Option(metavar="REPORT", help="Also write a page with charts and worst mistakes."),
    ] = None,
    text: arguments.TextColumns = None,
    label: arguments.LabelColumns = None,
    label_separator: arguments.LabelSeparator = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    encoder: arguments.MovedEncoder = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Measure a model on a labelled file."""
    from textcat.evaluation.evaluate import evaluate_rows
    from textcat.model.model import load, stages_of

    if html:
        arguments.check_output(html, [model_path, file])
    model = load(model_path, encoder=encoder)
    corpus = arguments.read_corpus(
        file, text, label, label_separator, sheet=sheet, encoding=encoding, like=model
    )
    examples, outcomes = evaluate_rows(model, corpus)
    report = stages_of(model).report_on(outcomes, examples.label_set)
    if html:
        from textcat.evaluation.html.page import render_page
        from textcat.writers.write import output_file

        file_name = "standard input" if file == "-" else Path(file).name
        page = render_page(model, examples, outcomes, report, model_path.name, file_name)
        with output_file(html) as stream:
            stream.write(page.encode(errors="replace"))
        say(f"Wrote the report to {html}.")
    if as_json:
        print_json(report.to_dict())
    else:
        print(report)
