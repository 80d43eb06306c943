"""What a model keeps of a training's input: a file for each role, and the pool's embeddings."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from textcat_service.datasets.dataset import DatasetFile, UploadedRole
from textcat_service.datasets.naming import Identities
from textcat_service.holdings import Holdings
from textcat_service.models.current_datasets import make_current, set_embeddings
from textcat_service.models.pool import StoredPool
from textcat_service.store import Store


@dataclass(frozen=True)
class KeptFiles:
    holdings: Holdings
    datasets: dict[UploadedRole, tuple[str, int]]
    """Each role's digest, and how many rows it has."""
    embeddings: str | None

    @classmethod
    def put(
        cls,
        store: Store,
        digest: str,
        file: DatasetFile,
        roles: Collection[str],
        embeddings: Path,
        earlier: StoredPool | None = None,
    ) -> "KeptFiles":
        """Store those `roles` of the input `file`, and any staged `embeddings`.

        Each role is in a file of its own, so that its rows go once they are replaced. The
        embeddings are of the file's pool, or else of the `earlier` one.
        """
        counts = {role: file.count(role) for role in file.roles}

        def alone(role: UploadedRole) -> str:
            if counts[role] in (0, sum(counts.values())):
                return digest
            file.copy(role, copy := embeddings.with_name(role))
            return store.holdings.put(copy)

        datasets = {role: (alone(role), counts[role]) for role in counts if role in roles}
        pool = datasets["unlabelled"][0] if "unlabelled" in datasets else earlier and earlier.digest
        # They count as holding the pool's texts, so that an erasure finds them.
        kept = store.holdings.put_copy(embeddings, pool) if pool and embeddings.exists() else None
        # An erasure that replaced the pool meanwhile may have looked for its holders too soon.
        if kept and "unlabelled" not in datasets and pool not in store.digests():
            store.discard([kept])
        return cls(store.holdings, datasets, kept)

    def make_current(self, connection: Connection, name: str, identities: Identities) -> None:
        for role, (digest, rows) in self.datasets.items():
            self.holdings.require(connection, digest)
            own = {} if role == "unlabelled" else identities
            make_current(connection, name, role, digest, rows, own)
        if self.embeddings and self.holdings.has(connection, self.embeddings):
            set_embeddings(connection, name, self.embeddings)
