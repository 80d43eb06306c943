"""Request bodies that routes read for themselves, to limit their size and to parse them fast."""

from typing import Any

from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

SCHEMA_REFERENCE = "#/components/schemas/{model}"


def limited(request: Request, settings: Settings, limit: str) -> Request:
    """The same request, whose body raises 413 as soon as it is known to pass the named limit."""
    allowed = getattr(settings, limit)
    declared = int(request.headers.get("content-length", 0))
    received = 0

    async def receive() -> Message:
        nonlocal received
        if declared <= allowed:
            message = await request.receive()
            received += len(message.get("body", b""))
            if received <= allowed:
                return message
        raise ServiceError.over_limit(413, "The request has too many bytes", settings, limit)

    return Request(request.scope, receive)


async def read_body(request: Request, settings: Settings, limit: str) -> bytes:
    """The whole body, within the named limit. `Request.body` starts a generator, which is slow."""
    receive, parts = limited(request, settings, limit).receive, []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)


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
