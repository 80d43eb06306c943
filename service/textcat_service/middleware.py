"""What wraps every request. All of it is plain ASGI, since it runs on the hot path."""

import hmac
from collections.abc import Awaitable, Callable

from fastapi.exceptions import RequestValidationError
from pydantic import SecretStr
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from textcat_service.problems import MEDIA_TYPE, ServiceError

OPEN_PATHS = frozenset({"/health/live", "/health/ready", "/docs", "/openapi.json"})

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}


async def problem_response(_request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case HTTPException():
            headers = error.headers
            error = ServiceError(error.status_code, error.detail)
        case RequestValidationError():
            error = ServiceError.invalid(error.errors())
        case ClientDisconnect():
            error = ServiceError(400, "The connection closed before the request was complete.")
    problem = ServiceError.of(error).problem
    headers = headers or _HEADERS.get(problem.status)
    return Response(problem.body(), problem.status, headers, MEDIA_TYPE)


class Problems:
    """Answers any exception with a problem detail."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            response = await problem_response(Request(scope), error)
            await response(scope, receive, send)


class Access:
    """Refuses a request before any of its body is read."""

    def __init__(self, app: ASGIApp, api_key: SecretStr | None) -> None:
        self._app = app
        self._key = api_key.get_secret_value().strip().encode() if api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS:
            if self._key is None:
                _check_origin(Headers(scope=scope))
            else:
                _check_key(Headers(scope=scope), self._key)
        await self._app(scope, receive, send)


class Shortcut:
    """Hands one POST route straight to its endpoint, through only the application's own middleware.

    FastAPI's router and its outer layers cost more than classifying does.
    """

    def __init__(
        self, app: Starlette, path: str, endpoint: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app = app
        self._path = path
        self._endpoint = endpoint
        self._direct: ASGIApp = self._respond
        for layer, arguments, options in reversed(app.user_middleware):
            self._direct = layer(self._direct, *arguments, **options)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and scope["path"] == self._path:
            scope["app"] = self._app
            await self._direct(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._endpoint(Request(scope, receive))
        await response(scope, receive, send)


def _check_key(headers: Headers, key: bytes) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    given = token.encode("latin-1").strip()
    if scheme.lower() != "bearer" or not given or not hmac.compare_digest(given, key):
        raise ServiceError(401, "Send this server's key as `Authorization: Bearer <key>`.")


def _check_origin(headers: Headers) -> None:
    """A browser lets any site post a form to loopback, but says which site it was."""
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2] != headers.get("host"):
        raise ServiceError(403, "A server with no key refuses requests from other sites' pages.")
