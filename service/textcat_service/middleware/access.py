"""Who may call what. A request is judged by its head alone, before any of its body is read."""

import hmac
import ipaddress
import re
from functools import lru_cache
from hashlib import sha256

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from textcat_service.middleware.proxy import route_path
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable

# Both are allow-lists of "METHOD path", so a new route is closed until it is named here.
OPEN = re.compile(
    r"(GET|HEAD) ((/v2)?/health/(live|ready)|/openapi\.json|/docs(/assets/[^/]+)?|/(console/.+)?)"
)
_V2_MODEL = r"/v2/models/[^/]+(/versions/[^/]+)?"
_CLASSIFYING = re.compile(
    rf"POST (/classify|/models/[^/]+/hf|{_V2_MODEL}/infer)|GET (/v2/?|{_V2_MODEL}(/ready)?)"
)


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._check = self._check_key if settings.keyed else self._check_site
        self._api_key = _digest(settings.api_key)
        self._classify_key = _digest(settings.classify_key)
        self._hosts = {_host_name(host.strip()) for host in settings.allowed_hosts.split(",")}
        self._hosts.discard("")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            operation = f"{scope['method']} {route_path(scope)}"
            if not OPEN.fullmatch(operation):
                self._check(operation, dict(scope["headers"]))
        await self._app(scope, receive, send)

    def _check_key(self, operation: str, headers: dict[bytes, bytes]) -> None:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        # Digests have one length, so the time taken does not tell a key's length either.
        given = sha256(token.strip()).digest()
        manages = hmac.compare_digest(given, self._api_key)
        classifies = hmac.compare_digest(given, self._classify_key)
        if scheme.lower() != b"bearer" or not (manages or classifies):
            raise ServiceError(401, "Send this server's key as `Authorization: Bearer <key>`.")
        if not manages and not _CLASSIFYING.fullmatch(operation):
            raise ServiceError(
                403, f"This key only classifies. Send the one in {variable('api_key')}."
            )

    def _check_site(self, _operation: str, headers: dict[bytes, bytes]) -> None:
        """Keep other sites' pages from using a visitor's browser to reach a server with no key.

        Such a page gives itself away by `Origin`, unless its site has pointed its own name at this
        server's address. Then it does so by `Host`.
        """
        host = headers.get(b"host", b"").decode("latin-1")
        if not _is_beyond_dns(host) and self._hosts.isdisjoint(("*", _host_name(host))):
            raise ServiceError(
                403,
                f"A server with no key does not answer to the name {_host_name(host)!r:.80}. "
                f"Add it to {variable('allowed_hosts')}, or set {variable('api_key')}.",
            )
        if b"origin" in headers:
            site = headers[b"origin"].decode("latin-1").partition("://")[2]
            if not site or (site != host and _host_name(site) not in self._hosts):
                raise ServiceError(
                    403, "A server with no key refuses requests from other sites' pages."
                )


def _digest(key: SecretStr | None) -> bytes:
    """Return a key's SHA-256. A key that is not set gives empty bytes, which no digest equals."""
    return sha256(key.get_secret_value().strip().encode()).digest() if key else b""


def _host_name(authority: str) -> str:
    return re.sub(r":\d*$", "", authority).strip("[]").lower()


@lru_cache(maxsize=64)
def _is_beyond_dns(authority: str) -> bool:
    """Return whether the host is an IP address, localhost or empty.

    No site could have made such a name mean this server.
    """
    name = _host_name(authority)
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in ("", "localhost")
    return True
