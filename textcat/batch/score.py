"""Copy a file row by row, adding each row's prediction."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from textcat.batch.layout import surveyed
from textcat.batch.scored_rows import RowScorer
from textcat.batch.totals import Totals
from textcat.model.model import Confidence, Model
from textcat.readers.source import InputFile, Source, rereadable
from textcat.writers.write import Format, output_file

Destination = str | os.PathLike[str] | BinaryIO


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

    Memory does not grow with the file. It is read twice: to settle the columns, then to score.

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
    if isinstance(destination, str | os.PathLike):
        format = Format.of(extension or os.fspath(destination))
    else:
        format = Format.of(extension or ".csv")
    model.classify_many([], min_confidence=min_confidence)  # refuses a bad threshold at once

    with (
        rereadable(InputFile(source, name or "", sheet, encoding)) as file,
        surveyed(file, text, model.text_columns, lambda: report("Reading", 0.0)) as (layout, rows),
    ):
        format.check_size(layout.rows)
        if layout.delimiter == ";":
            # The Excel that saved it would open a file with commas as one column.
            format = replace(format, csv_delimiter=";")
        scorer = RowScorer(model, layout, min_confidence, format.has_lists)
        with (
            closing(scorer.scored(rows, lambda done: report("Scoring", done))) as scored,
            (
                output_file(Path(destination))
                if isinstance(destination, str | os.PathLike)
                else nullcontext(destination)
            ) as stream,
        ):
            original = file.source if isinstance(file.source, Path) else None
            format.write(stream, layout.columns, scored, original, scorer.sample_cells())
    return scorer.totals()
