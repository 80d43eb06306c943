"""Read a labelled file into a corpus."""

import csv
import gzip
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from textcat.corpus import Corpus
from textcat.errors import DataError


def read(
    source: str | os.PathLike[str] | BinaryIO,
    *,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    id: str | None = None,
    name: str | None = None,
) -> Corpus:
    """Read texts and labels from CSV, TSV or JSON lines with named columns."""
    try:
        if isinstance(source, str | os.PathLike):
            name = name or os.fspath(source)
            data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        else:
            data = source.read()
        content = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
        if content.startswith("{"):
            records = [json.loads(line) for line in content.split("\n") if line.strip()]
        else:
            delimiter = max(",\t", key=content.partition("\n")[0].count)
            records = list(csv.DictReader(io.StringIO(content, newline=""), delimiter=delimiter))
    except (OSError, ValueError, csv.Error) as error:
        raise DataError(f"Cannot read {name}: {error}") from error
    if not records:
        raise DataError(f"{name} holds no documents.")

    def column(wanted: str | Sequence[str] | None, *usual: str) -> str:
        names = [wanted] if isinstance(wanted, str) else wanted or usual
        for candidate in names:
            if candidate in records[0]:
                return candidate
        raise DataError(f"{name} has no column {names[0]!r}. It has {list(records[0])}.")

    text, label = column(text, "text"), column(label, "label", "labels", "category")
    rows = range(1, len(records) + 1)
    return Corpus(
        [record[text] for record in records],
        [record[label] for record in records],
        ids=[record[column(id)] for record in records] if id else rows,
        rows=rows,
        text_columns=[text],
        label_columns=[label],
    )
