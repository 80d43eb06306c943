"""JSON objects, one for each row."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from textcat.writers.cells import Rows, json_text


def write_json_lines(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    for record in _records(columns, rows):
        stream.write(record + b"\n")


def write_json_array(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    stream.write(b"[")
    for index, record in enumerate(_records(columns, rows)):
        stream.write((b",\n" if index else b"\n") + record)
    stream.write(b"\n]\n")


def _records(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    for row in rows:
        # Half a surrogate pair has no UTF-8, and its Python escape is also its JSON one.
        yield json_text(dict(zip(columns, row, strict=True))).encode(errors="backslashreplace")
