"""A fast path for /classify that bypasses FastAPI's router."""

from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from textcat_service.middleware.proxy import route_path


class Shortcut:
    """Hands one POST route straight to its endpoint, through only the application's own middleware.

    FastAPI's router and its outer layers cost more than classifying does.
    """

    def __init__(
        self, app: Starlette, path: str, endpoint: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app = app
        self._route = Route(path, endpoint)
        self._direct: ASGIApp = self._respond
        for layer, arguments, options in reversed(app.user_middleware):
            self._direct = layer(self._direct, *arguments, **options)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and route_path(scope) == self._route.path:
            scope["app"], scope["route"] = self._app, self._route
            await self._direct(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._route.endpoint(Request(scope, receive))
        await response(scope, receive, send)
