"""Making a job or a version once, however often its request is sent with one Idempotency-Key."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from sqlalchemy import Connection, delete, insert, select

from textcat_service.blobs import digest_of
from textcat_service.database.connection import NOW
from textcat_service.database.schema import idempotency_keys
from textcat_service.problems import ServiceError


@dataclass(frozen=True)
class Attempt:
    """One sending of a request."""

    key: str | None = None
    fingerprint: str = ""
    """Equal for two sendings of the same request."""
    started: float = field(default_factory=perf_counter)

    def with_content(self, fields: object, *files: Path) -> Self:
        """The attempt, with the request's content in its fingerprint."""
        if self.key is None:
            return self
        content = json.dumps([self.fingerprint, fields, *map(digest_of, files)], sort_keys=True)
        return replace(self, fingerprint=hashlib.sha256(content.encode()).hexdigest())

    def made_before(self, connection: Connection) -> Any:
        """The job's id or the version's number that an earlier sending made, or None."""
        if self.key is None:
            return None
        earlier = connection.execute(select(idempotency_keys).filter_by(key=self.key)).first()
        if earlier and earlier.fingerprint != self.fingerprint:
            detail = "This Idempotency-Key was sent with another request. Give each a new key."
            raise ServiceError(422, detail)
        return earlier and earlier.made

    def record(self, connection: Connection, made: str | int) -> None:
        """Call it in the transaction that makes the job or the version."""
        if self.key is not None:
            row = {"key": self.key, "fingerprint": self.fingerprint, "made": made}
            connection.execute(insert(idempotency_keys).values(created_at=NOW, **row))


def prune(connection: Connection, seconds: float) -> None:
    connection.execute(
        delete(idempotency_keys).where(idempotency_keys.c.created_at < NOW - seconds)
    )
