"""Objects in an S3 store, with the few methods of a `Path` that reading and writing take."""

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
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple

from textcat.display.wording import needs_extra
from textcat.errors import OptionError
from textcat.storage.s3_client import cause_of, s3_client

if TYPE_CHECKING:
    from obstore.store import S3Store

_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(/(?P<key>.*))?", re.ASCII | re.IGNORECASE)
_PATIENCE = timedelta(minutes=2)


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

    def unlink(self, *, missing_ok: Literal[True]) -> None:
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
