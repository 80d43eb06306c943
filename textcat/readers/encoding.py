"""Decode a file's bytes, in the encoding that the user names or that chardet finds."""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TextIO

from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers.source import peek
from textcat.readers.table import Notes

_UTF8 = "utf-8-sig"
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF8: _UTF8,
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman", "cp850")
_OTHER_ALPHABETS = ("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874")
_EAST_ASIAN = ("gb18030", "big5", "cp932", "euc_jp", "cp949")
# chardet answers with rare variants of these two, which map some punctuation differently.
_USUAL_VARIANT = {"big5hkscs": "cp950", "euc_jis_2004": "euc_jp"}
# chardet scores the Latin code pages almost alike on English with a few accents, and cp1252 is
# by far the commonest. Another must beat its confidence by a margin, which is wider the fewer
# different accents there are to go by. A single one is never enough.
_LEAST_MARGIN, _MARGIN_FOR_ONE_ACCENT = 0.01, 1.0
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_SAMPLE_SIZE = 1 << 16
_READ_SIZE = 1 << 20

# Unlike U+FFFD, half of a surrogate pair cannot be the file's own text.
_BAD_BYTES, _MARK_BAD_BYTES = "\udc00", "textcat.mark_bad_bytes"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTES, getattr(error, "end", 0)))


def check_encoding(encoding: str | None) -> None:
    """Raise DataError unless `encoding` is None or names a codec that decodes text files."""
    if encoding is None:
        return
    try:
        codec = codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        problem = f"There is no encoding called {encoding!r:.80}"
    else:
        # bytes.decode refuses codecs such as base64, but not the two for domain names.
        with suppress(LookupError, UnicodeError):
            b"text".decode(codec, "replace")
            if codec not in ("idna", "punycode"):
                return
        problem = f"{encoding!r:.80} is not an encoding of text files"
    raise DataError(
        f"{problem}. Give {how_to_pass('encoding')} a name such as utf-8, cp1252 or shift_jis, "
        "or leave it out."
    )


def open_text(stream: IO[bytes], name: str, notes: Notes, encoding: str | None) -> io.TextIOWrapper:
    """Return a seekable stream as text, with its line endings unchanged.

    A byte-order mark decides the encoding, or else `encoding` does, or else it is detected.
    Guesses and doubts are added to `notes`.
    """
    head = peek(stream, _SAMPLE_SIZE)
    if is_binary(head, encoding):
        raise DataError(f"{name} is not a text file. Save the table as CSV or JSON lines.")
    codec, errors = _evident_encoding(head, encoding), "strict"
    if encoding and codec:
        _check_choice(stream, name, notes, encoding, codec)
    elif codec in (None, _UTF8):
        codec, errors = _detect(stream, notes, marked_utf8=bool(codec)), "replace"
    stream.seek(0)
    return io.TextIOWrapper(stream, codec, errors, newline="")


def rewind(text: TextIO) -> None:
    """Move to the start of the text, past a byte-order mark that its codec left in."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def is_binary(head: bytes, encoding: str | None) -> bool:
    """Whether a file's first bytes hold too many control characters to be text."""
    codec = _evident_encoding(head, encoding)
    if codec and encoding:
        head = head.decode(codec, "replace").encode(errors="replace")
    elif codec not in (None, _UTF8):
        return False
    return len(_CONTROL.findall(head)) > 2 + len(head) // 20


def _evident_encoding(head: bytes, encoding: str | None) -> str | None:
    """Return the byte-order mark's encoding, else the user's, else UTF-16 or 32 if it is that."""
    for mark, codec in _MARKS.items():
        if head.startswith(mark):
            return codec
    if encoding or b"\0" not in head:
        return encoding
    # chardet misses these in long Chinese, Japanese or Thai texts, so look for a table's marks.
    for codec in _WIDE:
        text = head.decode(codec, "ignore")
        if "\0" not in text and re.search("[\r\n}]", text) and re.search("[,;\t|]", text):
            return codec
    return None


def _check_choice(stream: IO[bytes], name: str, notes: Notes, encoding: str, codec: str) -> None:
    """Raise if `codec` cannot decode the file, and warn if the file seems to be UTF-8 instead."""
    if not _decodes(stream, codec):
        place = f"{name}, line {_first_bad_line(stream, codec):,},"
        if codec != encoding:
            raise DataError(
                f"{place} has bytes that are not {codec.removesuffix('-sig')}, which its "
                f"byte-order mark declares in place of {encoding}. Save it again as UTF-8."
            )
        raise DataError(
            f"{place} has bytes that are not {encoding}. Name another encoding with "
            f"{how_to_pass('encoding')}, or leave that out to have it detected."
        )
    is_unicode = codecs.lookup(codec).name.startswith("utf")
    if not is_unicode and _decodes(stream, _UTF8) and not _decodes(stream, "ascii"):
        notes.add(
            f"The file was read as {encoding}, but is also valid UTF-8. "
            f"If its text looks wrong, leave out {how_to_pass('encoding')}."
        )


def _detect(stream: IO[bytes], notes: Notes, marked_utf8: bool) -> str:
    """Return UTF-8 or the likeliest legacy encoding, and note any doubt about it."""
    if _decodes(stream, _UTF8):
        return _UTF8
    sample = _non_ascii_sample(stream)
    # chardet takes UTF-8 with one bad byte for a code page, which would spoil every accent.
    as_utf8 = sample.decode("utf-8", "replace")
    if marked_utf8 or 2 * as_utf8.count("\ufffd") <= len(re.findall(r"[^\0-\x7f]", as_utf8)):
        codec = _UTF8
    else:
        codec = _legacy_encoding(sample)
        word = re.search(r"\w{0,10}[^\0-\x7f][^\s,;|]{0,10}", sample.decode(codec, "replace"))
        notes.add(
            f"The file is not UTF-8, and was read as {codec}. "
            f"If {word[0] if word else 'its text'!r} looks wrong, save it as UTF-8, "
            f"or name its encoding with {how_to_pass('encoding')}."
        )
    if not _decodes(stream, codec):
        notes.add(
            f"The file is {codec.removesuffix('-sig')} with some bytes that are not, first on line "
            f"{_first_bad_line(stream, codec):,}. They were read as '\ufffd'. It may mix two "
            f"encodings: save it in one, or name its encoding with {how_to_pass('encoding')}."
        )
    return codec


def _legacy_encoding(sample: bytes) -> str:
    """Return the legacy encoding in which chardet finds the sample most like a language."""
    import chardet  # Most files are UTF-8, and need not wait for it.

    # A few cells of UTF-8 could rule out the encoding of all the others.
    cells = sample.splitlines(keepends=True)
    sample = b"".join(cell for cell in cells if cell.decode(errors="ignore").encode() != cell)
    # So could a stray byte that cp1252 leaves undefined.
    accents = re.findall(rb"[\x80-\xff]", sample)
    defined = sample.decode("cp1252", "ignore").encode("cp1252")
    has_few_strays = 50 * (len(sample) - len(defined)) < len(accents)
    candidates: defaultdict[bytes, list[str]] = defaultdict(list)
    # chardet takes a lone symbol for a Cyrillic word, though other alphabets fill whole words.
    alphabets = _OTHER_ALPHABETS if re.search(rb"[\x80-\xff]{2}", sample) else ()
    for codec in (*_LATIN, *alphabets, *_EAST_ASIAN):
        data = defined if codec == "cp1252" and has_few_strays else sample
        candidates[_lowered_if_capitals(data, codec)].append(codec)
    margin = _LEAST_MARGIN + _MARGIN_FOR_ONE_ACCENT / max(1, len(set(accents))) ** 4
    scores = {"cp1252": margin * has_few_strays}  # chardet omits an encoding that scores zero.
    for data, names in candidates.items():
        for guess in chardet.detect_all(
            data,
            ignore_threshold=True,
            include_encodings=names,
            compat_names=False,
            no_match_encoding=None,
        ):
            if found := guess["encoding"]:
                scores[found] = guess["confidence"] + margin * (found == "cp1252")
    best = max(scores, key=scores.__getitem__)
    return _USUAL_VARIANT.get(best, best)


def _lowered_if_capitals(sample: bytes, codec: str) -> bytes:
    """Return the sample in lower case if `codec` reads it as capitals, which chardet misjudges."""
    start = sample[:1000].decode(codec, "ignore")
    if sum(map(str.isupper, start)) > 10 + 4 * sum(map(str.islower, start)):
        with suppress(UnicodeError):
            return sample.decode(codec).replace("İ", "i").lower().encode(codec)
    return sample


def _non_ascii_sample(stream: IO[bytes]) -> bytes:
    """Return the first cells that are not ASCII, a line each. No others tell encodings apart."""
    sample = bytearray()
    for data in _pieces(stream):
        for line in [] if data.isascii() else data.splitlines():
            for cell in [] if line.isascii() else re.split(rb'[,;\t"]', line):
                if not cell.isascii():
                    sample += cell + b"\n"
                if len(sample) > _SAMPLE_SIZE:
                    return bytes(sample)
    return bytes(sample)


def _decodes(stream: IO[bytes], codec: str) -> bool:
    """Whether all of the file is valid in `codec`. Its first accent may be on its last line."""
    try:
        for _ in codecs.iterdecode(_pieces(stream), codec):
            pass
    except UnicodeError:
        return False
    return True


def _first_bad_line(stream: IO[bytes], codec: str) -> int:
    """Return the number of the first line that `codec` cannot decode."""
    stream.seek(0)
    text, number = io.TextIOWrapper(stream, codec, _MARK_BAD_BYTES), 1
    with suppress(UnicodeError):  # The codec utf-16 raises regardless if there is no mark.
        while piece := text.read(_READ_SIZE):
            before, found, _ = piece.partition(_BAD_BYTES)
            number += before.count("\n")
            if found:
                break
    text.detach()
    return number


def _pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the whole stream in pieces that end with a line, so that no character is split."""
    stream.seek(0)
    while data := stream.read(_READ_SIZE):
        yield data + stream.readline(_READ_SIZE)
