"""The console's page and files. They hold no data, so they need no key."""

import zlib
from collections.abc import Iterator
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from string import Template

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from textcat.hosting import report_file
from textcat_service.problems import ServiceError

# Windows takes these from its registry, where JavaScript is often plain text.
_MEDIA_TYPES = {
    "js": "text/javascript",
    "css": "text/css",
    "svg": "image/svg+xml",
    "csv": "text/csv",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Checked at every load, so that modules of two releases never meet.
    "Cache-Control": "no-cache",
}
_CONSOLE = resources.files("textcat_service") / "console"

router = APIRouter(tags=["console"])


@router.get("/", response_class=HTMLResponse)
def console(request: Request) -> HTMLResponse:
    """The web console."""
    page = Template((_CONSOLE / "index.html").read_text("utf-8"))
    return HTMLResponse(page.substitute(root=request.scope.get("root_path", "")), headers=_HEADERS)


@router.get("/console/{name:path}", include_in_schema=False)
def console_file(request: Request, name: str) -> Response:
    if name not in _files():
        raise ServiceError(404, "The console has no such file. Reload the page.")
    content, media_type = _files()[name], _MEDIA_TYPES[name.rpartition(".")[2]]
    headers = _HEADERS | {"ETag": f'"{zlib.crc32(content):08x}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)


@cache
def _files() -> dict[str, bytes]:
    charts = {name: report_file(name) for name in ("charts.js", "charts.css")}
    return dict(_files_in(_CONSOLE, "")) | charts


def _files_in(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_in(entry, f"{prefix}{entry.name}/")
        elif entry.name.rpartition(".")[2] in _MEDIA_TYPES:
            yield prefix + entry.name, entry.read_bytes()
