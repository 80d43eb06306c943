"""A prefix of an S3 bucket, whose every failure is a prompt 503 that holds no secret."""

import os
import re
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from textcat import OptionError
from textcat_service.problems import OutageError
from textcat_service.settings import variable

_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<prefix>(/(?!\.\.?(/|$))[\w.=-]+)*)/?", re.ASCII)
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

_SILENCE = timedelta(seconds=4)
_READ_SIZE = 1 << 20
# An upload holds this much in memory for each part that is under way.
_PART, _PARTS_AT_ONCE = 8 << 20, 2
_PART_TIME = timedelta(minutes=10)
_PULSE_SECONDS = 1

_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_REGION = "Check AWS_REGION."
# The first pattern that is found in obstore's message explains it.
_CAUSES = {
    "NoSuchBucket": f"its bucket does not exist. Create it, or mend {variable('store_url')}.",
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


class Bucket:
    """A client for the keys under one S3 prefix.

    Times are seconds since the epoch by the store's clock, which may count whole seconds.
    """

    def __init__(self, url: str) -> None:
        if not (parts := _URL.fullmatch(url)):
            raise OptionError(
                f"{variable('store_url')} must look like s3://bucket/prefix. The server's address "
                "goes in AWS_ENDPOINT_URL, its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        _check_environment()
        self.url = url
        place = parts["bucket"], parts["prefix"].strip("/") or None
        try:
            # Silence ends a request, and not its length, so a download may take its time.
            self._client = _client(*place, silence=_SILENCE, whole=timedelta(days=1), retry=2)
            # A store is silent for as long as it is being sent a part.
            self._uploader = _client(*place, silence=_PART_TIME, whole=_PART_TIME, retry=60)
        except BaseError:
            raise OptionError(
                f"The AWS_* variables do not suit {url}. Set both AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY or neither, give each switch as true or false, and give "
                "any AWS_PROXY_URL as http://host:port."
            ) from None

    def touch(self, key: str) -> None:
        with self._as_problems():
            self._client.put(key, b"")

    def time_of(self, key: str) -> float:
        with self._as_problems():
            return self._client.head(key)["last_modified"].timestamp()

    def times(self, folder: str) -> dict[str, float]:
        """When each key below a folder was written."""
        with self._as_problems():
            found = self._client.list(folder).collect()
        return {each["path"]: each["last_modified"].timestamp() for each in found}

    def delete(self, keys: Collection[str]) -> None:
        with self._as_problems():
            self._client.delete(list(keys))

    def download(self, key: str, destination: Path) -> None:
        """Write a key's content to `destination`, or raise `FileNotFoundError`."""
        with self._as_problems(may_be_missing=True):
            chunks = self._client.get(key).stream(_READ_SIZE)
            with destination.open("wb") as file:
                file.writelines(chunks)

    def upload(self, key: str, source: Path, pulse: Callable[[], object]) -> None:
        """Upload a file, calling `pulse` every second.

        By raising, `pulse` tells a dead store from a slow link. obstore cannot be interrupted, so
        the upload is then left to fail in its thread.
        """
        outcome: Future[object] = Future()

        def send() -> None:
            try:
                sent = self._uploader.put(
                    key, source, chunk_size=_PART, max_concurrency=_PARTS_AT_ONCE
                )
                outcome.set_result(sent)
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=send, name="upload", daemon=True).start()
        while not wait([outcome], _PULSE_SECONDS).done:
            pulse()
        with self._as_problems():
            outcome.result()

    @contextmanager
    def _as_problems(self, *, may_be_missing: bool = False) -> Iterator[None]:
        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            message = str(error)
            if may_be_missing and isinstance(error, OSError) and "NoSuchBucket" not in message:
                raise FileNotFoundError from None
            # Not chained, because a store's reply may quote the request with its token.
            raise OutageError(f"The store is unavailable: {_cause(message)}") from None


def _client(
    bucket: str, prefix: str | None, *, silence: timedelta, whole: timedelta, retry: float
) -> S3Store:
    """Return an S3 client that retries a request only within `retry` seconds of its start."""
    given = {name: os.environ.get(f"AWS_{name.upper()}") for name in _CLIENT_OPTIONS}
    options: Any = {name: value for name, value in given.items() if value}
    options |= {"connect_timeout": _SILENCE, "read_timeout": silence, "timeout": whole}
    return S3Store(
        bucket,
        prefix=prefix,
        client_options=options,
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=retry)},
    )


def _check_environment() -> None:
    """Raise if an AWS variable cannot go in a request, which would make obstore panic."""
    for name in _SIGNING_VARIABLES:
        if not re.fullmatch("[!-~]*", os.environ.get(name, "")):
            raise OptionError(f"{name} must be visible ASCII. Does it end in a line break?")
    for name in _ENDPOINT_VARIABLES:
        if name in os.environ and not _ENDPOINT.fullmatch(os.environ[name]):
            raise OptionError(f"{name} must look like https://host:port, or not be set.")


def _cause(message: str) -> str:
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, message):
            return cause
    if status := re.search(r"status code: (\d{3}[A-Za-z ]*)", message):
        return f"it answers {status[1]}."
    return "the connection broke."
