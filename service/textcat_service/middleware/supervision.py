"""Request ids, error replies, counts and log lines."""

import asyncio
import itertools
import logging
import re
import secrets
import time
from collections.abc import Awaitable
from http import HTTPMethod

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textcat_service.budget import give_back
from textcat_service.logs import request_id
from textcat_service.middleware.proxy import route_path
from textcat_service.monitoring.metrics import Metrics
from textcat_service.problems import MEDIA_TYPE, ClientProblem, ServiceError

_ADVICE = {
    404: "There is no such route. /docs lists them.",
    405: "This route takes another HTTP method, which curl sets with -X. /docs says which.",
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "5"},
}
_OTHERS_PROTOCOLS = re.compile(r"/v2(/.*)?|/models/[^/]+/hf")
_REQUEST_ID = re.compile(rb"[\w.:=-]{1,128}")
_METHODS = frozenset(method.value for method in HTTPMethod)
_CLASSIFYING = ("/classify", "/hf", "/infer")

_log = logging.getLogger("textcat_service.requests")


async def problem_response(request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case HTTPException():
            headers = error.headers
            error = ServiceError(error.status_code, _ADVICE.get(error.status_code, error.detail))
        case RequestValidationError():
            error = ServiceError.invalid(error.errors())
        case ClientDisconnect():
            error = ServiceError(400, "The connection closed before the request was complete.")
    problem, media_type = ServiceError.of(error).problem, MEDIA_TYPE
    if _OTHERS_PROTOCOLS.fullmatch(route_path(request.scope)):
        problem, media_type = ClientProblem.of(problem), "application/json"
    headers = headers or _HEADERS.get(problem.status)
    return Response(problem.body(), problem.status, headers, media_type)


class Supervision:
    """Gives a request an id, answers any exception with a problem detail, then counts and logs."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self._ids = map(f"{secrets.token_hex(6)}-%x".encode().__mod__, itertools.count())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, identity = time.perf_counter(), 0, self._identify(scope)
        token = request_id.set(identity.decode())

        def reply(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", identity)]
            return send(message)

        try:
            await self._app(scope, receive, reply)
        except (Exception, asyncio.CancelledError) as error:
            if status:  # Only a broken connection can now tell the client.
                raise
            if not isinstance(error, Exception):
                error = ServiceError(503, "The server stopped before it could answer. Try again.")
            response = await problem_response(Request(scope), error)
            await response(scope, receive, reply)
        finally:
            give_back(scope)
            self._record(scope, status, time.perf_counter() - started)
            request_id.reset(token)

    def _identify(self, scope: Scope) -> bytes:
        for name, value in scope["headers"]:
            if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
                return bytes(value)
        return next(self._ids)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since paths are unbounded in number and can hold anything.
        route = scope["route"].path if "route" in scope else "other"
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.count_request(method, route, status, seconds)
        routine = status < 400 and (route.endswith(_CLASSIFYING) or method == "GET")
        level = logging.DEBUG if routine else logging.INFO if status < 500 else logging.WARNING
        if _log.isEnabledFor(level):
            fields = {
                "method": method,
                "route": route,
                "status": status,
                "seconds": round(seconds, 6),
                "client": scope["client"] and scope["client"][0],
            }
            _log.log(level, "%s %s %d", method, route, status, extra={"fields": fields})
