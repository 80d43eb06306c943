"""Texts from standard input, one on each line."""

import codecs
import io
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import cast

from textcat.cli.terminal import say
from textcat.data.corpus import LONGEST_TEXT
from textcat.errors import DataError

_READ_SIZE = 1 << 20


def arriving_lines() -> Iterator[list[str]]:
    """Yield lines in batches as they arrive, so that a pipe or a person is answered at once."""
    if sys.stdin.isatty():
        say("Type a text on each line.")
    rest = ""
    for piece in _arriving_text():
        # Only a newline ends a line: str.splitlines would also split at U+2028 and others.
        *lines, rest = (rest + piece).split("\n")
        if len(rest) > LONGEST_TEXT:
            raise DataError(f"A line of standard input is over {LONGEST_TEXT:,} characters long.")
        yield lines
    if rest:
        yield [rest]


def _arriving_text() -> Iterator[str]:
    # Unlike its descriptor, the buffer of a Windows console gives UTF-8.
    chunks = iter(partial(cast(io.BufferedReader, sys.stdin.buffer).read1, _READ_SIZE), b"")
    first = next(chunks, b"")
    is_utf16 = first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        yield from codecs.iterdecode(chain([first], chunks), "utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise DataError("Standard input is not UTF-8. Convert it, with iconv for one.") from None
