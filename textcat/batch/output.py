"""Write a scored file: the original with more columns where its format allows, or a new table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO

from textcat.batch.layout import Layout
from textcat.data.corpus import Cell
from textcat.display.wording import enumerated
from textcat.readers.originals import ParquetOriginal, SheetOriginal
from textcat.readers.table import Row, Table
from textcat.writers.write import Format
from textcat.writers.xlsx.package import WidenedWorkbook

Score = Callable[[Iterable[Row]], Iterator[tuple[Row, Sequence[Cell]]]]
"""Yields each row with its added cells."""


def write_scored(
    stream: BinaryIO,
    format: Format,
    table: Table,
    layout: Layout,
    score: Score,
    sample_cells: Mapping[str, Cell],
) -> list[str]:
    """Write the scored table, and return warnings that name whatever it does not keep."""
    original = table.original
    if isinstance(original, SheetOriginal) and original.xlsx and format.kind == "xlsx":
        with format.opened(stream) as output:
            workbook = WidenedWorkbook(
                original.xlsx,
                table.name,
                original.title,
                original.header_row,
                len(layout.kept),
                layout.added,
            )
            filled = (row for row in table.rows if row.overflow or any(c != "" for c in row.cells))
            workbook.write(output, ((row.number, added) for row, added in score(filled)))
        return workbook.warnings
    if isinstance(original, ParquetOriginal) and format.kind == "parquet":
        from textcat.writers.parquet_copy import write_widened_parquet

        with format.opened(stream) as output:
            cells = (added for _, added in score(table.rows))
            write_widened_parquet(
                output, original.metadata, original.schema, original.batches(), sample_cells, cells
            )
        return [
            f"Cut the times in {name!r} to microseconds, since some lie outside 1678 to 2261."
            for name in original.rounded
        ]
    format.check_size(layout.rows)
    rows = layout.widened(score(table.rows))
    format.write(stream, layout.columns, rows, sample_cells, may_cut=False)
    return list(_left_behind(table, format))


def _left_behind(table: Table, format: Format) -> Iterator[str]:
    match table.original:
        case ParquetOriginal(inexact=inexact) if inexact:
            yield (
                f"Some values of {enumerated(sorted(inexact))} are not exact in {format.kind}, "
                "such as nanoseconds or bytes that are not UTF-8. To keep them, write Parquet."
            )
        case SheetOriginal(xlsx, title, _, others) if others or not xlsx:
            sheets = f", nor the other sheets: {enumerated(others)}" if others else ""
            remedy = "write xlsx" if xlsx else "save the workbook as xlsx, and score that into xlsx"
            yield (
                f"Kept only the values of the sheet {title!r}: not its formats, formulas, links, "
                f"comments or charts{sheets}. To keep them, {remedy}."
            )
