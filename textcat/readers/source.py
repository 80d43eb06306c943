"""Describe a file to read, and open a path, a stream or standard input as seekable bytes."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, BinaryIO, Protocol

from textcat.errors import DataError
from textcat.readers.frames import is_frame
from textcat.readers.limits import FREE_MEMORY, SizeLimit
from textcat.storage.s3 import S3Path, as_place


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...


Source = str | os.PathLike[str] | S3Path | BinaryIO | Frame

_STANDARD_INPUT = "-"
_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], io.BufferedIOBase]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
# A server may compress a file that is compressed already. A file can also unpack to itself.
_MOST_LAYERS = 2
_SPOOL_IN_MEMORY = 8 << 20
_READ_SIZE = 1 << 20


@dataclass(frozen=True)
class InputFile:
    """A source of rows, and the settings for reading it."""

    source: Source
    name: str = ""
    """What messages call it. If left empty, it is set to the source's own name."""
    sheet: str | int | None = None
    """A workbook's sheet, by name or by number from 1, or a file or folder in an archive."""
    encoding: str | None = None
    """The Python codec of its text files. None has it detected."""
    max_bytes: int | None = None
    """The most that it may hold once unpacked."""
    partition: Sequence[tuple[str, str]] = ()
    """For a part, the columns and values that its folders give, as in `queue=billing/`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or _own_name(self.source))
        if isinstance(self.source, str) and isinstance(place := as_place(self.source), S3Path):
            object.__setattr__(self, "source", place)


def _own_name(source: Source) -> str:
    if is_frame(source):
        return "the frame"
    if isinstance(source, S3Path):
        return str(source)
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == _STANDARD_INPUT else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "the file"


def as_folder(source: Source) -> Path | None:
    if isinstance(source, str | os.PathLike) and source != _STANDARD_INPUT:
        # Unlike Path.is_dir, this never raises; opening the path will say what is wrong with it.
        return Path(source) if os.path.isdir(source) else None  # noqa: PTH112
    return None


@contextmanager
def open_bytes(source: Source, name: str, limit: SizeLimit = FREE_MEMORY) -> Iterator[IO[bytes]]:
    """Open a source as a seekable, decompressed stream. A caller's stream is left open."""
    with ExitStack() as stack:
        try:
            stream = _open(source, stack, lambda size: limit.check(size, name))
        except FileNotFoundError as error:
            is_like_glob = "*" in name or "?" in name
            mend = "Only the rows to train on or to score can be a glob." * is_like_glob
            raise DataError(f"There is no file {name}. {mend or 'Check the path.'}") from error
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DataError(f"Cannot read {name}: {reason}.") from error
        limit.check(size_of(stream), name)
        yield decompressed(stream, name, limit, stack)


@contextmanager
def rereadable(file: InputFile) -> Iterator[InputFile]:
    """Yield the same file in a form that can be opened twice: its source is a Path or a frame.

    A stream or a pipe is copied to a temporary file, which lasts until the context ends.
    """
    source = file.source
    if is_frame(source):
        yield file
        return
    if isinstance(source, str | os.PathLike) and _is_file_or_folder(source):
        yield replace(file, source=Path(source))
        return
    # Windows would not let a NamedTemporaryFile be opened a second time.
    with tempfile.TemporaryDirectory(prefix="textcat-") as folder:
        copy = Path(folder, "source")
        with (
            open_bytes(source, file.name, SizeLimit(file.max_bytes)) as stream,
            copy.open("wb") as output,
        ):
            shutil.copyfileobj(stream, output)
        yield replace(file, source=copy)


def decompressed(stream: IO[bytes], name: str, limit: SizeLimit, stack: ExitStack) -> IO[bytes]:
    """Return the stream itself, or an unpacked copy if it is gzip, bzip2 or xz."""
    for _ in range(_MOST_LAYERS):
        for kind, (magic, unpack) in _COMPRESSIONS.items():
            if re.match(magic, peek(stream, 10)):
                try:
                    stream = spool(unpack(stream), stack, lambda n: limit.check_unpacking(n, name))
                except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                    if getattr(error, "errno", None):
                        raise DataError(f"Cannot unpack {name}: {error}.") from error
                    raise DataError(
                        f"{name} is a damaged {kind} file ({error}). Download or compress it again."
                    ) from error
                break
    return stream


def peek(stream: IO[bytes], size: int) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def size_of(stream: IO[bytes]) -> int:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return size


def spool(
    stream: IO[bytes] | io.BufferedIOBase, stack: ExitStack, check_size: Callable[[int], None]
) -> IO[bytes]:
    """Return a seekable copy of the rest of a stream. `check_size` is told each new size."""
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY))  # noqa: SIM115
    while data := stream.read(_READ_SIZE):
        check_size(copy.tell() + len(data))
        copy.write(data)
    copy.seek(0)
    return copy


def _is_file_or_folder(path: str | os.PathLike[str]) -> bool:
    return path != _STANDARD_INPUT and (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113


def _open(source: Any, stack: ExitStack, check_size: Callable[[int], None]) -> IO[bytes]:
    if isinstance(source, str | os.PathLike):
        if source == _STANDARD_INPUT:
            return spool(sys.stdin.buffer, stack, check_size)
        file = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        return file if file.seekable() else spool(file, stack, check_size)
    if isinstance(source, S3Path):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        source.download(copy)
        return copy
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise DataError(
            f"Cannot read a {type(source).__name__}. "
            "Give a path, a file opened in binary mode, or a pandas or polars DataFrame."
        )
    return spool(source, stack, check_size)
