"""`textcat audit`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_fitting_flags
from textcat.cli.terminal import print_json, progress_bar, say, show
from textcat.options.resolved import Options


@with_fitting_flags
def audit(
    file: arguments.File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write all findings: .csv or .xlsx."),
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
    as_json: arguments.AsJson = False,
    **flags: Any,
) -> None:
    """Find duplicates, and conflicting or probably wrong labels."""
    from textcat.writers.write import Format, write_table

    options = given(flags)
    Options.parse(options)
    if output:
        arguments.check_output(output, [file])
        Format.of(output)
    corpus = arguments.read_corpus(
        file,
        text,
        label,
        label_separator,
        id,
        sheet,
        encoding,
        time=time or "false",
        group=group,
        fields=fields,
        levels=levels,
    )
    from textcat.evaluation.audit import audit
    from textcat.evaluation.findings import describe_audit
    from textcat.evaluation.findings_table import COLUMNS, table_rows

    with progress_bar() as progress:
        findings = audit(corpus, progress=progress, **options)
    if output:
        write_table(output, COLUMNS, table_rows(findings))
        say(f"Wrote the findings to {output}.")
    if as_json:
        print_json(findings.to_dict())
    else:
        show(*describe_audit(findings, "--output writes all"))
