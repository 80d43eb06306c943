"""Objects in an S3 store, with the few methods of a `Path` that reading and writing parts take.

obstore makes the requests, and takes the endpoint and the keys from the usual AWS_* variables.
"""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from textcat.display.wording import needs_extra
from textcat.errors import OptionError

if TYPE_CHECKING:
    from obstore.store import S3Store

_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(/(?P<key>.*))?", re.ASCII | re.IGNORECASE)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w./-]*)?", re.ASCII)
_ENDPOINT_VARIABLES = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"
_SIGNING_VARIABLES = "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"
# Given any client options, obstore no longer reads the others from their AWS_* variables.
_CLIENT_OPTIONS = (
    "allow_http",
    "allow_invalid_certificates",
    "default_content_type",
    "http1_only",
    "http2_keep_alive_interval",
    "http2_keep_alive_timeout",
    "http2_keep_alive_while_idle",
    "http2_max_frame_size",
    "http2_only",
    "pool_idle_timeout",
    "pool_max_idle_per_host",
    "proxy_ca_certificate",
    "proxy_excludes",
    "proxy_url",
    "randomize_addresses",
    "user_agent",
)

_TO_CONNECT, _PATIENCE = timedelta(seconds=4), timedelta(minutes=2)

_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_REGION = "Check AWS_REGION."
# The first pattern that is found in obstore's message explains it.
_CAUSES = {
    "NoSuchBucket": "its bucket does not exist. Create it, or mend its name.",
    "InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken": f"it refuses the keys. {_KEYS}",
    "RequestTimeTooSkewed": "its clock and this machine's differ too much.",
    "AuthorizationHeaderMalformed|[Rr]edirect": f"its bucket is in another region. {_REGION}",
    "403 Forbidden|401 Unauthorized": "the keys may not read, write, list and delete there.",
    "/latest/api/token": f"no keys were given, and the machine has no role. {_KEYS}",
    "builder error": "its address is not https. Set AWS_ALLOW_HTTP=true to permit that.",
    "[Cc]ertificate": "its certificate is not trusted. Name its authority's in SSL_CERT_FILE.",
    "TimedOut": "it does not answer.",
    "kind: Connect": "no connection can be made.",
}


class Status(NamedTuple):
    st_size: int
    st_mtime_ns: int


@dataclass(frozen=True)
class S3Path:
    """Every method raises OSError, with a cause that holds no secret."""

    bucket: str
    key: str

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket, f"{self.key}/{name}".lstrip("/"))

    def stat(self) -> Status:
        with self._store() as store:
            return _status(store.head(self.key))

    def is_file(self) -> bool:
        try:
            return bool(self.key and self.stat())
        except FileNotFoundError:
            return False

    def files(self) -> dict[str, Status]:
        """Return every object below this one, by its path from here."""
        with self._store() as store:
            found = store.list(self.key or None).collect()
        return {each["path"].removeprefix(self.key).lstrip("/"): _status(each) for each in found}

    def read_bytes(self) -> bytes:
        with self._store() as store:
            return bytes(store.get(self.key).bytes())

    def download(self, destination: IO[bytes]) -> None:
        with self._store() as store:
            destination.writelines(store.get(self.key).stream())

    def upload(self, source: IO[bytes]) -> None:
        """Replace the object, which the store does all at once or not at all."""
        with self._store() as store:
            store.put(self.key, source)

    def unlink(self, *, missing_ok: bool) -> None:
        if not missing_ok or self.is_file():
            with self._store() as store:
                store.delete(self.key)

    @contextmanager
    def _store(self) -> Iterator["S3Store"]:
        from obstore.exceptions import BaseError

        try:
            yield _bucket(self.bucket, *os.environ.items())
        except (BaseError, FileNotFoundError, ValueError) as error:
            if isinstance(error, OSError) and "NoSuchBucket" not in str(error):
                raise FileNotFoundError(errno.ENOENT, "No such object") from None
            # Not chained, because a store's reply may quote the request with its token.
            reason = f"the store is unavailable, as {cause_of(str(error)).rstrip('.')}"
            raise OSError(errno.EIO, reason) from None


Place = Path | S3Path


def as_place(name: "str | os.PathLike[str] | S3Path") -> Place:
    """Return the object that an s3:// address names, or else the path."""
    if isinstance(name, S3Path):
        return name
    if not (isinstance(name, str) and name.lower().startswith("s3://")):
        return Path(name).expanduser()
    if not find_spec("obstore"):
        raise OptionError(needs_extra(f"{name} is in an S3 store, and reaching one", "s3"))
    parts = _URL.fullmatch(name.rstrip("/"))
    if not parts or {"", ".", ".."} & set(parts[0].split("/")[2:]):
        raise OptionError(f"{name} must look like s3://bucket/folder/name.")
    return S3Path(parts["bucket"], parts["key"] or "")


def _status(found: Any) -> Status:
    return Status(found["size"], int(found["last_modified"].timestamp() * 1e9))


@cache
def _bucket(name: str, *_environment: tuple[str, str]) -> "S3Store":
    return s3_client(name, None, silence=_PATIENCE, whole=timedelta(days=1), retry=30)


def s3_client(
    bucket: str, prefix: str | None, *, silence: timedelta, whole: timedelta, retry: float
) -> "S3Store":
    """Return a client that retries a request only within `retry` seconds of its start."""
    from obstore.exceptions import BaseError
    from obstore.store import S3Store

    _check_environment()
    given = {name: os.environ.get(f"AWS_{name.upper()}") for name in _CLIENT_OPTIONS}
    options: Any = {name: value for name, value in given.items() if value}
    options |= {"connect_timeout": _TO_CONNECT, "read_timeout": silence, "timeout": whole}
    retries: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=retry)}
    try:
        return S3Store(bucket, prefix=prefix, client_options=options, retry_config=retries)
    except BaseError:
        raise OptionError(
            f"The AWS_* variables do not suit s3://{bucket}. Set both AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY or neither, give each switch as true or false, and give "
            "any AWS_PROXY_URL as http://host:port."
        ) from None


def _check_environment() -> None:
    """Raise if an AWS variable cannot go in a request, which would make obstore panic."""
    for name in _SIGNING_VARIABLES:
        if not re.fullmatch("[!-~]*", os.environ.get(name, "")):
            raise OptionError(f"{name} must be visible ASCII. Does it end in a line break?")
    for name in _ENDPOINT_VARIABLES:
        if name in os.environ and not _ENDPOINT.fullmatch(os.environ[name]):
            raise OptionError(f"{name} must look like https://host:port, or not be set.")


def cause_of(message: str) -> str:
    """Return what an error of obstore's means, as a clause and any advice."""
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, message):
            return cause
    if status := re.search(r"status code: (\d{3}[A-Za-z ]*)", message):
        return f"it answers {status[1]}."
    return "the connection broke."
