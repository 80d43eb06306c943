"""Replacing a file all at once."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textcat.storage.s3 import Place, S3Path


def is_device(path: Place) -> bool:
    """Whether `path` is a pipe or the like, which cannot be renamed over."""
    return isinstance(path, Path) and path.exists() and not path.is_file()


@contextmanager
def replacing(path: Place) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path` only if the `with` block ends without an error."""
    if isinstance(path, S3Path):
        import tempfile  # It would slow the start of a script that only answers.

        with tempfile.TemporaryFile() as staged:
            yield staged
            staged.seek(0)
            path.upload(staged)
        return
    if is_device(path):
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    # A name may take 255 bytes, and a character four.
    partial = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb", buffering=1 << 20) as stream:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
