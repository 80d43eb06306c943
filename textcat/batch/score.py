"""Copy a file row by row, adding each row's prediction."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from textcat.batch.layout import Layout, WiderRowError, presumed, surveyed
from textcat.batch.output import write_scored
from textcat.batch.scored_rows import RowScorer
from textcat.batch.totals import Totals
from textcat.data.corpus import Cell
from textcat.model.model import Confidence, Model, stages_of
from textcat.readers.source import InputFile, Source, rereadable
from textcat.readers.table import Row, Table
from textcat.storage.atomic import is_device
from textcat.storage.s3 import Place, S3Path, as_place
from textcat.writers.write import Format, output_file

Destination = str | os.PathLike[str] | S3Path | BinaryIO


def score_file(
    model: Model,
    source: Source,
    destination: Destination,
    *,
    text: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    min_confidence: Confidence = None,
    name: str | None = None,
    extension: str | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> Totals:
    """Write every row and column of `source`, with a label, a confidence and a review flag.

    Parquet into Parquet and xlsx into xlsx keep all else that the file holds.

    Memory does not grow with the file. It may be read twice: to settle the columns, then to score.

    Args:
        source: A path, a file opened in binary mode, or "-" for standard input.
        destination: A path, which is replaced only by a whole output, or a binary stream.
        text: The columns of texts. By default the model's own, or else the likeliest.
        encoding: The Python codec of the source. By default it is detected.
        min_confidence: Rows below it need review, in place of the model's threshold.
        name: What messages call the source.
        extension: The format, such as ".jsonl.gz". By default the path's; for a stream, CSV.
        progress: Called with a stage and the share done. It may raise, to cancel.
    """
    report = progress or (lambda stage, done: None)
    if isinstance(destination, str | os.PathLike | S3Path):
        destination = as_place(destination)
        format = Format.of(extension or str(destination))
    else:
        format = Format.of(extension or ".csv")
    model.classify_many([], min_confidence=min_confidence)  # refuses a bad threshold at once

    like = stages_of(model).precedent
    write = partial(_write, model, destination, format, min_confidence, partial(report, "Scoring"))
    with rereadable(InputFile(source, name or "", sheet, encoding)) as file:
        # Only a file that is replaced as a whole can be begun again, and xlsx must know its size.
        if format.kind != "xlsx" and _is_replaceable(destination):
            with suppress(WiderRowError), presumed(file, text, like) as found:
                if found:
                    return write(*found)
        with surveyed(file, text, like, lambda: report("Reading", 0.0)) as found:
            return write(*found)


def _is_replaceable(destination: Destination) -> bool:
    return isinstance(destination, Place) and not is_device(destination)


def _write(
    model: Model,
    destination: Place | BinaryIO,
    format: Format,
    min_confidence: Confidence,
    report: Callable[[float], None],
    layout: Layout,
    table: Table,
) -> Totals:
    if layout.delimiter == ";":
        # The Excel that saved it would open a file with commas as one column.
        format = replace(format, csv_delimiter=";")
    scorer = RowScorer(model, layout, min_confidence, format.has_lists)
    with ExitStack() as stack:
        if isinstance(destination, Place):
            destination = stack.enter_context(output_file(destination))

        def score(rows: Iterable[Row]) -> Iterator[tuple[Row, Sequence[Cell]]]:
            # Closing it ends its thread, also when the writer fails.
            return stack.enter_context(closing(scorer.added(rows, report)))

        losses = write_scored(destination, format, table, layout, score, scorer.sample_cells())
    totals = scorer.totals()
    return replace(totals, warnings=[*totals.warnings, *losses])
