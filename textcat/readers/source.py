"""From a path, a stream or standard input to bytes that can be read more than once."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, BinaryIO

from textcat.errors import DataError

Source = str | os.PathLike[str] | BinaryIO

_STANDARD_INPUT = "-"
_GZIP_MAGIC = b"\x1f\x8b"
_SPOOL_IN_MEMORY = 8 << 20


def source_name(source: Source) -> str:
    """What messages call a source that was given no name."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == _STANDARD_INPUT else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "the file"


@contextmanager
def open_bytes(source: Source, name: str) -> Iterator[IO[bytes]]:
    """Open a source as a seekable, decompressed stream. A caller's stream is left open."""
    with ExitStack() as stack:
        try:
            stream = _open(source, stack)
            if peek(stream, len(_GZIP_MAGIC)) == _GZIP_MAGIC:
                stream = _spool(gzip.GzipFile(fileobj=stream, mode="rb"), stack)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(
                f"{name} is a damaged gzip file ({error}). Download or compress it again."
            ) from error
        except FileNotFoundError as error:
            raise DataError(f"There is no file {name}. Check the path.") from error
        except IsADirectoryError as error:
            raise DataError(f"{name} is a folder. Name a file inside it.") from error
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DataError(f"Cannot read {name}: {reason}.") from error
        yield stream


def peek(stream: IO[bytes], size: int) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def _open(source: Source, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, str | os.PathLike):
        if source == _STANDARD_INPUT:
            return _spool(sys.stdin.buffer, stack)
        file = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        return file if file.seekable() else _spool(file, stack)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise DataError(
            f"Cannot read a {type(source).__name__}. Give a path, or a file opened in binary mode."
        )
    return _spool(source, stack)


def _spool(stream: IO[bytes] | gzip.GzipFile, stack: ExitStack) -> IO[bytes]:
    """Copy what is left of a stream, since detection takes more than one pass over it."""
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY))  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy
