"""List every string of an xlsx workbook: in cells on any sheet, comments, shapes and caches."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.parsers import expat

# A shared string, an inline one, a comment, a shape's paragraph, and a formula's saved result.
_STRINGS = frozenset(["si", "is", "text", "p", "v"])
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_READ_SIZE = 1 << 16


def xlsx_strings(stream: IO[bytes]) -> Iterator[str]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            if info.filename.lower().endswith(".xml"):
                # A damaged part that the table does not need is no reason to refuse the table.
                with suppress(expat.ExpatError, zipfile.BadZipFile, zlib.error, ValueError):
                    for text in _strings(archive.open(info)):
                        yield _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def _strings(part: IO[bytes]) -> Iterator[str]:
    found: list[str] = []
    pieces: list[str] = []
    is_phonetic = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_phonetic
        name = tag.rpartition(":")[2]
        is_phonetic |= name == "rPh"
        parser.CharacterDataHandler = None
        if name in ("t", "v", "text") and not is_phonetic:
            parser.CharacterDataHandler = pieces.append
        elif name == "s" and "v" in attributes:  # a pivot table's copy of a cell
            found.append(attributes["v"])

    def end(tag: str) -> None:
        nonlocal is_phonetic
        parser.CharacterDataHandler = None
        if tag.rpartition(":")[2] in _STRINGS:
            found.append("".join(pieces))
            pieces.clear()
            is_phonetic = False

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    with part:
        while data := part.read(_READ_SIZE):
            parser.Parse(data)
            yield from found
            found.clear()
