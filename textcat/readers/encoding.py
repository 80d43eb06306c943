"""Find a file's character encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from textcat.errors import DataError
from textcat.readers.code_pages import WESTERN, guess_code_page
from textcat.readers.source import peek
from textcat.readers.table import Notes

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UTF8 = "utf-8-sig"
_STRAY_BYTES = "textcat.stray_bytes"
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_SAMPLE = 1 << 16
_READ_SIZE = 1 << 20


def open_text(stream: IO[bytes], name: str, notes: Notes) -> io.TextIOWrapper:
    """Decode a seekable stream, leaving its line endings as they are."""
    head = peek(stream, _SAMPLE)
    if wide := _wide_encoding(head):
        return io.TextIOWrapper(stream, wide, newline="")
    if is_binary(head):
        raise DataError(f"{name} is not a text file. Save the table as CSV or JSON lines.")
    encoding = _UTF8 if _is_utf8(stream) else _other_encoding(stream, notes)
    codecs.register_error(_STRAY_BYTES, _read_as_western)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, errors=_STRAY_BYTES, newline="")


def is_binary(head: bytes) -> bool:
    return len(_CONTROL.findall(head)) > 2 + len(head) // 20 and not _wide_encoding(head)


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, known by a mark or else by a table's punctuation in that encoding."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
            text = head.decode(encoding, "ignore")
            if "\0" not in text and re.search("[\r\n}]", text) and re.search("[,;\t|]", text):
                return encoding
    return None


def _is_utf8(stream: IO[bytes]) -> bool:
    """Check the whole file, since its first accent may be on its last line."""
    try:
        for _ in codecs.iterdecode(_blocks(stream), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _other_encoding(stream: IO[bytes], notes: Notes) -> str:
    sample = _non_ascii_lines(stream)
    as_utf8 = sample.decode("utf-8", "replace")
    invalid = as_utf8.count("\ufffd")
    valid = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - invalid
    if valid >= invalid or peek(stream, 3) == codecs.BOM_UTF8:
        notes.add(f"The file is UTF-8 with some bytes that are not; those were read as {WESTERN}.")
        return _UTF8
    encoding = guess_code_page(sample)
    example = re.search(r"\w{0,10}[^\x00-\x7f][^\s,;|]{0,10}", sample.decode(encoding, "replace"))
    notes.add(
        f"The file is not UTF-8, and was read as {encoding}. "
        f"If {example[0] if example else 'its text'!r} looks wrong, save it as UTF-8."
    )
    return encoding


def _non_ascii_lines(stream: IO[bytes]) -> bytes:
    """A sample of the only lines that tell encodings apart."""
    sample = bytearray()
    for block in _blocks(stream):
        for line in block.splitlines(keepends=True):
            if not line.isascii():
                sample += line
            if len(sample) > _SAMPLE:
                return bytes(sample)
    return bytes(sample)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    return iter(partial(stream.read, _READ_SIZE), b"")


def _read_as_western(error: UnicodeError) -> tuple[str, int]:
    """Keep a byte that the file's encoding lacks, as the Windows character it most often is."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    byte = error.object[error.start : error.start + 1]
    return byte.decode(WESTERN, "ignore") or byte.decode("latin-1"), error.start + 1
