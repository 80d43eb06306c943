"""Request bodies that routes read for themselves, to limit their size and to parse them fast."""

import asyncio
import zlib
from typing import Any

from anyio import to_thread
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from textcat_service.budget import SMALL, Budget, give_back
from textcat_service.problems import ServiceError
from textcat_service.service import Service
from textcat_service.settings import Settings

SCHEMA_REFERENCE = "#/components/schemas/{model}"

_SILENT_SECONDS = 20


def limited(request: Request, settings: Settings, limit: str, budget: Budget) -> Request:
    """The same request, whose body waits for room in `budget` and raises 413 past `limit`."""
    allowed = getattr(settings, limit)
    declared = int(request.headers.get("content-length", 0))
    received, has_room = 0, False

    async def receive() -> Message:
        nonlocal received, has_room
        if declared <= allowed:
            if max(declared, received) > SMALL and not has_room:
                await budget.take(request.scope, declared or allowed)
                has_room = True
            message = await (_promptly(request) if has_room else request.receive())
            received += len(message.get("body", b""))
            if received <= allowed:
                return message
        raise ServiceError.over_limit(413, "The request has too many bytes", settings, limit)

    return Request(request.scope, receive)


async def _promptly(request: Request) -> Message:
    """The next piece of a body. A client that stalls must not keep its room for ever."""
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            return await request.receive()
    except TimeoutError:
        detail = f"No more of the body came for {_SILENT_SECONDS} seconds. Send it again."
        raise ServiceError(408, detail) from None


async def read_body(request: Request, service: Service) -> bytes:
    """The whole body, within `max_classify_bytes`. `Request.body` starts a slow generator."""
    receive = limited(request, service.settings, "max_classify_bytes", service.bodies).receive
    parts = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)


async def read_compressed_body(request: Request, service: Service) -> bytes:
    """Like `read_body`, but undoing gzip or deflate, within the same limit."""
    coding = request.headers.get("content-encoding", "identity").strip().lower()
    if coding == "identity":
        return await read_body(request, service)
    if coding not in ("gzip", "deflate"):
        raise ServiceError(415, "Content-Encoding: use gzip or deflate, or leave it out.")
    settings, allowed = service.settings, service.settings.max_classify_bytes
    packed = await read_body(request, service)
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # knows each by its header
    try:
        body = unpacker.decompress(packed, SMALL)
        if len(body) == SMALL and not unpacker.eof:
            give_back(request.scope)  # Two requests that each wait for more would wait for ever.
            await service.bodies.take(request.scope, allowed)
            body += await to_thread.run_sync(unpacker.decompress, unpacker.unconsumed_tail, allowed)
    except zlib.error:
        raise ServiceError(400, f"The body is not valid {coding}. Send it again.") from None
    if len(body) > allowed:
        what = "The request has too many bytes once decompressed"
        raise ServiceError.over_limit(413, what, settings, "max_classify_bytes")
    if not unpacker.eof:
        raise ServiceError(400, f"The {coding} body is cut short. Send it again.")
    return body


def content(shapes: dict[str, type[BaseModel]]) -> dict[str, Any]:
    """OpenAPI's description of a body, given its shape for each media type."""
    return {
        "content": {
            media_type: {"schema": {"$ref": SCHEMA_REFERENCE.format(model=shape.__name__)}}
            for media_type, shape in shapes.items()
        }
    }


def failures(media_type: str, shape: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    problem = {"description": "An RFC 9457 problem detail.", **content({media_type: shape})}
    return {"4XX": problem, "5XX": problem}


def request_body(shapes: dict[str, type[BaseModel]]) -> dict[str, Any]:
    return {"requestBody": {"required": True, **content(shapes)}}
