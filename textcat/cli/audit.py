"""`textcat audit`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textcat.cli import arguments
from textcat.cli.option_flags import given, with_fitting_flags
from textcat.cli.terminal import excerpt, percent, print_json, print_table, progress_bar, say
from textcat.options.resolved import Options
from textcat.wording import listing

if TYPE_CHECKING:
    from textcat.evaluation.findings import Audit, RowLabel

_SHOWN = 10


@with_fitting_flags
def audit(
    file: arguments.File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write all findings: .csv or .xlsx."),
    ] = None,
    text: arguments.TextColumns = None,
    label: arguments.LabelColumns = None,
    id: arguments.IdColumn = None,
    sheet: arguments.Sheet = None,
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
    corpus = arguments.read_corpus(file, text, label, id, sheet)
    from textcat.evaluation.audit import audit
    from textcat.evaluation.findings_table import COLUMNS, table_rows

    with progress_bar() as progress:
        findings = audit(corpus, progress=progress, **options)
    if output:
        write_table(output, COLUMNS, table_rows(findings))
        say(f"Wrote the findings to {output}.")
    if as_json:
        print_json(findings.to_dict())
    else:
        _print_audit(findings)


def _print_audit(findings: "Audit") -> None:
    print(f"Audited {findings.rows:,} rows.")
    _print_section(
        "Probably wrong labels",
        ["row", "label", "suggested", "text", "confidence"],
        [
            [s.row, _name(s.label), _name(s.suggested_label), _line(s.text), percent(s.confidence)]
            for s in findings.suspects
        ],
        left=4,
    )
    _print_section(
        "Texts under more than one label",
        ["rows", "labels", "text"],
        [
            [listing(c.rows, 4), " | ".join(dict.fromkeys(map(_name, c.labels))), _line(c.text)]
            for c in findings.conflicts
        ],
        left=3,
    )
    _print_section(
        "Duplicated texts",
        ["rows", "label", "text"],
        [[listing(d.rows, 4), _name(d.label), _line(d.text)] for d in findings.duplicates],
        left=3,
    )
    _print_section(
        "Pairs of labels that are confused",
        ["label", "other", "taken for other", "the reverse", "share of their rows"],
        [[*pair.labels, *pair.mistaken, percent(pair.share)] for pair in findings.confused],
        left=2,
    )
    if overlap := findings.overlap:
        print(
            f"\nOverlap: for {percent(overlap.neighbor_error)} of {overlap.rows:,} texts, the most "
            f"similar one has another label. The Cover-Hart floor on error is "
            f"{percent(overlap.error_floor)}.\n{overlap.caveat}"
        )


def _print_section(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[object]], left: int
) -> None:
    rest = f" (the first {_SHOWN} here; --output writes all)" if len(rows) > _SHOWN else ""
    print(f"\n{title}: {len(rows):,}{rest}")
    if rows:
        print_table(headings, rows[:_SHOWN], left)


def _name(label: "RowLabel") -> str:
    from textcat.evaluation.findings_table import spelled

    return spelled(label) or "(none)"


def _line(text: str) -> str:
    return excerpt(text, 50)
