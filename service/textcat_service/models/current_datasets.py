"""Which dataset files hold a model's examples, and the short writes that change that."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from textcat_service.database.schema import (
    corrections,
    datasets,
    models,
    posted_labels,
    replaced_rows,
    reviews,
)
from textcat_service.datasets.dataset import UploadedRole
from textcat_service.datasets.naming import Identities, Identity

_EMBEDDINGS = "embeddings"
_ADVANCE = (
    update(models)
    .filter_by(name=bindparam("model"))
    .values(last_example=models.c.last_example + bindparam("count"))
    .returning(models.c.last_example)
)


class CurrentDataset(NamedTuple):
    digest: str
    rows: int
    numbered_from: int
    identities: Identities


def current_datasets(connection: Connection, name: str) -> dict[UploadedRole, CurrentDataset]:
    query = select(datasets).filter_by(name=name).where(datasets.c.role != _EMBEDDINGS)
    rows = connection.execute(query.order_by(datasets.c.role))
    return {
        row.role: CurrentDataset(row.digest, row.rows, row.numbered_from, row.identities)
        for row in rows
    }


def current_embeddings(connection: Connection, name: str) -> str | None:
    """The digest of the embeddings of the model's pool."""
    query = select(datasets.c.digest).filter_by(name=name, role=_EMBEDDINGS)
    digest: str | None = connection.scalar(query)
    return digest


def set_embeddings(connection: Connection, name: str, digest: str | None) -> None:
    connection.execute(delete(datasets).filter_by(name=name, role=_EMBEDDINGS))
    if digest:
        row = CurrentDataset(digest, 0, 0, {})._asdict()
        connection.execute(insert(datasets).values(name=name, role=_EMBEDDINGS, **row))


def dataset_digests(connection: Connection) -> set[str]:
    return set(connection.scalars(select(datasets.c.digest)))


def labels_in_use(connection: Connection, name: str) -> set[Identity]:
    """The labels that a model's examples were given."""
    return {identity for each in meanings_in_use(connection, name) for identity in each}


def meanings_in_use(connection: Connection, name: str) -> list[list[Identity]]:
    """What each name that a model's examples were given stood for."""
    tables = datasets, posted_labels
    queries = (select(table.c.identities).filter_by(name=name).distinct() for table in tables)
    return [own for query in queries for each in connection.scalars(query) for own in each.values()]


def take_numbers(connection: Connection, name: str, count: int) -> int:
    """Reserve numbers for new examples, and return the one before them. None is used twice."""
    return int(connection.execute(_ADVANCE, {"model": name, "count": count}).scalar_one()) - count


def make_current(
    connection: Connection,
    name: str,
    role: UploadedRole,
    digest: str,
    rows: int,
    identities: Identities,
) -> None:
    """Let a file take the place of the model's uploaded examples of one role."""
    connection.execute(delete(datasets).filter_by(name=name, role=role))
    if role == "unlabelled":
        set_embeddings(connection, name, None)
    if rows:
        dataset = CurrentDataset(digest, rows, take_numbers(connection, name, rows), identities)
        connection.execute(insert(datasets).values(name=name, role=role, **dataset._asdict()))


def delete_examples(connection: Connection, name: str) -> set[str]:
    """Delete all of a model's examples, and return the digests of their files."""
    digests = set(connection.scalars(select(datasets.c.digest).filter_by(name=name)))
    for table in (datasets, corrections, posted_labels, replaced_rows, reviews):
        connection.execute(delete(table).filter_by(name=name))
    return digests
