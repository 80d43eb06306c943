"""obstore's S3 client, set up from the usual AWS_* variables, and what its errors mean."""

import os
import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from textcat.errors import OptionError

if TYPE_CHECKING:
    from obstore.store import S3Store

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

_TO_CONNECT = timedelta(seconds=4)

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
