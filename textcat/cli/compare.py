"""`textcat compare`"""

from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_fitting_flags
from textcat.cli.terminal import print_json, progress_bar


@with_fitting_flags
def compare(
    file: arguments.File,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method", "--methods", metavar="NAME", help="A method to include, or all. Repeatable."
        ),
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
    as_json: arguments.AsJson = False,
    **flags: Any,
) -> None:
    """Cross-validate methods side by side."""
    from textcat.evaluation.compare import candidate_options, compare

    methods, options = ",".join(method or []), given(flags)
    candidate_options(methods, options)
    corpus = arguments.read_corpus(
        file,
        text,
        label,
        label_separator,
        None,
        sheet,
        encoding,
        time=time,
        group=group,
        fields=fields,
        levels=levels,
    )
    with progress_bar() as progress:
        comparison = compare(corpus, methods=methods, progress=progress, **options)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print(comparison)
