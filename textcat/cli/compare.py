"""`textcat compare`"""

from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_fitting_flags
from textcat.cli.terminal import percent, print_json, print_table, progress_bar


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
    sheet: arguments.Sheet = None,
    as_json: arguments.AsJson = False,
    **flags: Any,
) -> None:
    """Cross-validate methods side by side."""
    from textcat.evaluation.compare import candidate_options, compare

    methods, options = ",".join(method or []), given(flags)
    candidate_options(methods, options)
    corpus = arguments.read_corpus(file, text, label, sheet=sheet)
    with progress_bar() as progress:
        comparison = compare(corpus, methods=methods, progress=progress, **options)
    if as_json:
        print_json(comparison.to_dict())
        return
    print_table(
        ["Method", "accuracy", f"spread over {comparison.folds} folds", "seconds", "MB"],
        [
            [
                row.method,
                percent(row.accuracy),
                f"±{100 * row.spread:.1f}",
                f"{row.seconds:.2f}",
                f"{row.size / 1e6:.1f}",
            ]
            for row in comparison.methods
        ],
    )
