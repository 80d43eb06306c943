"""The record of which stored files hold which texts, made when the files are written."""

import shutil
from collections.abc import Collection, Set
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, insert, select

from textcat_service.blobs import BlobStore, DamagedBlobError, digest_of
from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import holdings
from textcat_service.datasets.dataset import index_of
from textcat_service.datasets.text_index import holds_any
from textcat_service.problems import ServiceError


class DiscardedError(ServiceError):
    """A file was deleted between its storing and its commit. Doing the work again mends it."""


class Holdings:
    """Every file of texts is stored through here, so an erasure never has to search one."""

    def __init__(self, database: Database, blobs: BlobStore) -> None:
        self._database = database
        self._blobs = blobs

    def put(self, staged: Path) -> str:
        """Store a file and the text index beside it, and return the file's digest."""
        # Putting moves a file, and the caller still needs the index.
        copy = shutil.copyfile(index_of(staged), staged.with_suffix(".copy"))
        return self._put(staged, [self._blobs.put(copy)])

    def put_copy(self, staged: Path, original: str) -> str:
        """Store a file that holds the same texts as the blob `original`, and return its digest."""
        query = select(holdings.c.index_digest).filter_by(digest=original)
        with self._database.reading() as connection:
            indexes = set(connection.scalars(query)) - {""}
        return self._put(staged, indexes or [""])

    def holders(self, texts: Collection[int]) -> set[str]:
        """The digests of the files that hold any of these texts, whether in use or not."""
        with self._database.reading() as connection:
            rows = connection.execute(select(holdings.c.digest, holdings.c.index_digest)).all()
        # A file may be recorded both with and without an index, and then the index decides.
        indexed = {digest for digest, index in rows if index}
        rows = [row for row in rows if row.index_digest or row.digest not in indexed]
        found = {index for index in {index for _, index in rows} if self._holds(index, texts)}
        return {digest for digest, index in rows if index in found}

    def digests(self, connection: Connection) -> set[str]:
        """Return the digests of all text indexes."""
        return set(connection.scalars(select(holdings.c.index_digest))) - {""}

    def has(self, connection: Connection, digest: str) -> bool:
        """Whether a file has not been discarded since it was put. Ask before committing its use."""
        return connection.scalar(select(holdings.c.digest).filter_by(digest=digest)) is not None

    def require(self, connection: Connection, digest: str) -> None:
        if not self.has(connection, digest):
            raise DiscardedError(503, "A file with the same content was just deleted. Try again.")

    def discard(self, connection: Connection, digests: Set[str], remember: Set[str]) -> None:
        """Delete files, under the write lock so that none is committed meanwhile."""
        self._blobs.discard(dict.fromkeys(digests, 0.0))
        connection.execute(delete(holdings).where(holdings.c.digest.in_(digests - remember)))

    def prune(self, keep: Collection[str], grace_seconds: float) -> None:
        """Delete the other files, except new ones, and only then forget what they held."""
        old = holdings.c.created_at < NOW - grace_seconds
        with self._database.reading() as connection:
            unused = set(connection.scalars(select(holdings.c.digest).where(old))).difference(keep)
        if unused:
            self._blobs.discard(dict.fromkeys(unused, grace_seconds / 2))
            with self._database.writing() as connection:
                this = delete(holdings).where(holdings.c.digest == bindparam("this"), old)
                connection.execute(this, [{"this": digest} for digest in unused])

    def _put(self, staged: Path, indexes: Collection[str]) -> str:
        """The record goes first, so that a kill cannot leave a file that nothing knows of."""
        digest = digest_of(staged)
        with self._database.writing() as connection:
            if any(indexes):  # What the file holds is no longer unknown.
                connection.execute(delete(holdings).filter_by(digest=digest, index_digest=""))
            for index in indexes:
                row = {"digest": digest, "index_digest": index}
                connection.execute(delete(holdings).filter_by(**row))
                connection.execute(insert(holdings).values(created_at=NOW, **row))
        return self._blobs.put(staged)

    def _holds(self, index: str, texts: Collection[int]) -> bool:
        """A file whose index is unknown or lost may hold anything."""
        with suppress(FileNotFoundError, DamagedBlobError, ValueError):
            return not index or holds_any(self._blobs.fetch(index), texts)
        return True
