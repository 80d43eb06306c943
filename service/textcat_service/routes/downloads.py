"""Replies that are stored files."""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO
from urllib.parse import quote

from starlette.responses import StreamingResponse

from textcat_service.blobs import BlobStore
from textcat_service.problems import ServiceError

# Never the file's own type, which a browser might show as one of the service's pages.
_BYTES = "application/octet-stream"
_READ_SIZE = 1 << 20

FILE_CONTENT = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}
FILE_REPLY: dict[int | str, dict[str, Any]] = {200: {"description": "The file.", **FILE_CONTENT}}


def download(blobs: BlobStore, digest: str, name: str) -> StreamingResponse:
    """Return a reply that streams a blob.

    The blob is opened at once, so that deleting it cannot cut the reply short.
    """
    path = blobs.fetch(digest)
    try:
        file = path.open("rb")
    except OSError as error:
        raise ServiceError(503, f"The stored file cannot be read: {error.strerror}.") from error
    reply = download_file(file, name)
    reply.headers["ETag"] = f'"{digest}"'
    return reply


def download_file(file: BinaryIO, name: str) -> StreamingResponse:
    """Return a reply that streams all of `file`, and then closes it."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    quoted = quote(name, safe="")
    filename = f'filename="{name}"' if quoted == name else f"filename*=UTF-8''{quoted}"
    headers = {
        "Content-Disposition": f"attachment; {filename}",
        "Content-Length": str(size),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=_BYTES)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_READ_SIZE):
            yield chunk
