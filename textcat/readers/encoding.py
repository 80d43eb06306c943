"""Decode a file's bytes, in the encoding that the user names or that chardet finds."""

import codecs
import io
import re
from typing import IO

from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers.source import peek
from textcat.readers.table import Notes

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's answers for a byte-order mark
# Without iso8859-1 among them, English with a few accents passes for cp850.
_CANDIDATES = (
    *("ascii", "utf-8", *_MARKED, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252"),
    *("iso8859-1", "cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman", "cp850", "cp1251"),
    *("koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932"),
    *("euc_jp", "cp949"),
)
_USUAL = {"ascii": "utf-8", "iso8859-1": "cp1252", "big5hkscs": "cp950", "euc_jis_2004": "euc_jp"}


class NotTextError(DataError):
    """A file is binary."""


def check_encoding(encoding: str | None) -> None:
    """Raise DataError unless `encoding` is None or names a codec for text files."""
    try:
        b"\xff".decode("utf-8" if encoding is None else encoding, "replace")
    except (LookupError, TypeError, ValueError) as error:
        mend = f"Give {how_to_pass('encoding')} a name such as utf-8, cp1252 or shift_jis."
        raise DataError(f"Text files have no encoding called {encoding!r:.80}. {mend}") from error


def open_text(stream: IO[bytes], name: str, notes: Notes, encoding: str | None) -> io.TextIOWrapper:
    """Return a seekable stream as text, with its line endings unchanged, and note any guess."""
    import chardet  # It is slow to import, and only text files need it.

    sample, option = _sample(stream), how_to_pass("encoding")
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_CANDIDATES, compat_names=False
    )
    guess = _USUAL.get(found["encoding"] or "", found["encoding"])
    codec = guess if guess in _MARKED else encoding or guess
    if not codec or (not guess and found["mime_type"] != "application/octet-stream"):
        mend = f"Save the table as CSV or JSON lines, or name its encoding with {option}."
        raise NotTextError(f"{name} is not a text file. {mend}")
    mend = f"Name the right encoding with {option} or, if it mixes two encodings, save it as UTF-8."
    if line := _first_bad_line(stream, codec):
        fault = f"has some bytes that are not {codec}, or is damaged {codec}"
        raise DataError(f"{name}, line {line:,}, {fault}. {mend}")
    if not codecs.lookup(codec).name.startswith("utf") and not sample.isascii():
        word = re.findall(r"\w{0,10}[^\0-\x7f][^\s,;|]{0,10}|$", sample.decode(codec, "ignore"))[0]
        if not encoding:
            notes.add(f"The file is not UTF-8, and was read as {codec}. Is {word!r} wrong? {mend}")
        elif guess == "utf-8":
            notes.add(f"The file is also valid UTF-8. If {word!r} is wrong, leave out {option}.")
    stream.seek(0)
    return io.TextIOWrapper(stream, codec, newline="")


def _sample(stream: IO[bytes]) -> bytes:
    """Return the first lines, which show the language, and then lines that are not ASCII."""
    head, telling = peek(stream, 256), bytearray()
    if re.search(rb"\0[^\0]{1,2}\0|([\1-\10\16].){6}", peek(stream, 4096)):
        return head  # What may be UTF-16, UTF-32 or binary cannot be cut into lines.
    while len(telling) < 1 << 14 and (data := stream.read(1 << 16) + stream.readline(1 << 20)):
        if not data.isascii():
            telling += b"".join(line for line in data.splitlines(True) if not line.isascii())
    # chardet takes a text that starts with "ID3" for music, and one with a NUL for UTF-16.
    start = [b"\n" if head[:1].isascii() else b"", *head.splitlines(True)[:-1]]
    return b"".join([*start, telling]).replace(b"\0", b"") if telling else b""


def _first_bad_line(stream: IO[bytes], codec: str) -> int | None:
    """Return the number of the first line that `codec` cannot decode, or None."""
    stream.seek(0)
    line = 1
    try:
        for text in codecs.iterdecode(iter(lambda: stream.read(1 << 20), b""), codec):
            line += text.count("\n") or text.count("\r")
    except UnicodeError as error:
        if not isinstance(error, UnicodeDecodeError):
            return line  # The codec utf-16 found no byte-order mark.
        text = error.object[: error.start].decode(codec, "ignore")
        return line + (text.count("\n") or text.count("\r"))
    return None
