"""List the files of a folder, a zip or a tar. Nothing is ever extracted under its own name."""

import io
import os
import re
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from textcat.errors import DataError
from textcat.readers.limits import SizeLimit
from textcat.readers.source import decompressed, peek, spool

_TAR_MAGIC = slice(257, 263)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_FAULTS = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, struct.error),
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, RecursionError),
)


@dataclass(frozen=True)
class Member:
    path: str
    """From the top of its folder or archive, with forward slashes."""
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """None for a link that is not followed."""

    def unpack(self, name: str, limit: SizeLimit, stack: ExitStack) -> IO[bytes]:
        with _explained(name):
            if not (file := self.open and self.open()):
                raise DataError(f"{name} is a link. Put the file itself there.")
            with file:
                copy = spool(file, stack, lambda size: limit.check(size, name))
        return decompressed(copy, name, limit, stack)


def list_folder(folder: Path, name: str) -> list[Member]:
    with _explained(name):
        return list(_walk(folder.resolve()))


def list_archive(
    stream: IO[bytes], name: str, limit: SizeLimit, stack: ExitStack
) -> list[Member] | None:
    """The files of a zip or a tar, or None if the stream is neither."""
    head = peek(stream, _TAR_MAGIC.stop)
    with _explained(name):
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            members = list(_zip_members(stack.enter_context(zipfile.ZipFile(stream)), name))
        elif head[_TAR_MAGIC] in (b"ustar\0", b"ustar ") and b"\0" in head:
            members = list(_tar_members(stack.enter_context(tarfile.TarFile(fileobj=stream)), name))
        else:
            return None
    # A member is never read past the size that it declares, so this bounds them all.
    limit.check_unpacking(sum(member.size for member in members), name)
    return members


def _walk(top: Path) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(top, onerror=fail):
        folders[:] = [folder for folder in folders if not folder.startswith(".")]
        links = [folder for folder in folders if Path(parent, folder).is_symlink()]
        for path in (Path(parent, file) for file in files + links):
            relative = _composed(path.relative_to(top).as_posix())
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(top)):
                yield Member(relative, path.stat().st_size, partial(io.FileIO, path))
            else:
                yield Member(relative, 0, None)


def _zip_members(archive: zipfile.ZipFile, name: str) -> Iterator[Member]:
    for info in archive.infolist():
        if info.flag_bits & _ENCRYPTED:
            raise DataError(f"{name} has a password. Save it again without one.")
        # zipfile unpacks the other methods without a bound on the output.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DataError(f"{name} uses an unusual compression. Unpack it, or zip it again.")
        path = info.filename
        if not info.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS writes UTF-8 names and does not say so.
                path = path.encode("cp437").decode()
        if not path.endswith(("/", "\\")):
            opener = None if stat.S_ISLNK(info.external_attr >> 16) else partial(archive.open, info)
            yield Member(_inner_path(path, name), info.file_size, opener)


def _tar_members(archive: tarfile.TarFile, name: str) -> Iterator[Member]:
    for info in archive:
        if info.size < 0:  # tarfile would go round in circles.
            raise tarfile.ReadError("a size is negative")
        if not info.isdir():
            opener = partial(archive.extractfile, info) if info.isfile() else None
            yield Member(_inner_path(info.name, name), info.size, opener)


def _inner_path(path: str, name: str) -> str:
    steps = re.split(r"[/\\]", path)
    if ".." in steps or re.match(r"[/\\]|[A-Za-z]:[/\\]", path):
        raise DataError(
            f"{name} holds the path {path!r:.80}, which leads outside it. Pack the folder again."
        )
    return _composed("/".join(step for step in steps if step not in ("", ".")))


def _composed(path: str) -> str:
    """macOS stores an accent apart from its letter, which would make another label."""
    return unicodedata.normalize("NFC", path)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        if isinstance(error, OSError) and error.filename:
            raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from error
        raise DataError(
            f"{name} is a damaged archive or spreadsheet ({error!s:.100}). "
            "Download or save it again."
        ) from error
