"""Serving under a path prefix, whether or not the proxy in front strips it."""

from starlette.types import ASGIApp, Receive, Scope, Send


class Prefixed:
    """Gives each request the form that ASGI asks for: a `path` that starts with its `root_path`."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if scope["path"] == self._prefix:
                scope["path"] += "/"
            elif not scope["path"].startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        await self._app(scope, receive, send)


def route_path(scope: Scope) -> str:
    """The path as routes are written, without the prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope["root_path"])
