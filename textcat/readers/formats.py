"""Tell a file's format from its content, and open it as a table."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

from textcat.errors import DataError
from textcat.readers.delimited import read_delimited
from textcat.readers.encoding import open_text
from textcat.readers.json_records import is_json, read_json
from textcat.readers.source import Source, open_bytes, peek, source_name
from textcat.readers.table import Notes, Table

_UNSUPPORTED = {
    b"PK\x03\x04": "a spreadsheet or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF",
    b"__label__": "in fastText's format",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
}


@contextmanager
def open_table(
    source: Source, *, name: str | None = None, expected: Collection[str] = ()
) -> Iterator[Table]:
    """Open a file for one pass over its rows, in constant memory.

    `expected` holds any column names that the caller knows, which help to find the header.
    """
    name = name or source_name(source)
    with open_bytes(source, name) as stream:
        try:
            yield _read_table(stream, name, expected)
        except UnicodeDecodeError as error:
            raise DataError(
                f"{name} is damaged {error.encoding} ({error.reason}). Save it again as UTF-8."
            ) from error


def _read_table(stream: IO[bytes], name: str, expected: Collection[str]) -> Table:
    for magic, kind in _UNSUPPORTED.items():
        if peek(stream, len(magic)) == magic:
            raise DataError(
                f"{name} is {kind}, which textcat does not read. "
                "Save the table as CSV or JSON lines."
            )
    notes = Notes()
    text = open_text(stream, name, notes)
    head = text.read(4096)
    text.seek(0)
    if is_json(head):
        return read_json(text, name, notes)
    return read_delimited(text, name, notes, expected)
