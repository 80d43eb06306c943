"""A prefix of an S3 bucket, whose every failure is a prompt 503 that holds no secret."""

import re
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError

from textcat import OptionError
from textcat.hosting import cause_of, s3_client
from textcat_service.problems import OutageError
from textcat_service.settings import variable

_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<prefix>(/(?!\.\.?(/|$))[\w.=-]+)*)/?", re.ASCII)

_SILENCE = timedelta(seconds=4)
_READ_SIZE = 1 << 20
# An upload holds this much in memory for each part that is under way.
_PART, _PARTS_AT_ONCE = 8 << 20, 2
_PART_TIME = timedelta(minutes=10)
_PULSE_SECONDS = 1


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
        self.url = url
        place = parts["bucket"], parts["prefix"].strip("/") or None
        # Silence ends a request, and not its length, so a download may take its time.
        self._client = s3_client(*place, silence=_SILENCE, whole=timedelta(days=1), retry=2)
        # A store is silent for as long as it is being sent a part.
        self._uploader = s3_client(*place, silence=_PART_TIME, whole=_PART_TIME, retry=60)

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
            raise OutageError(f"The store is unavailable: {cause_of(message)}") from None
