"""Which dataset files hold a model's examples, and the short writes that change that."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from textcat_service.database.schema import (
    corrections,
    datasets,
    models,
    posted_labels,
    replaced_rows,
)
from textcat_service.datasets.dataset import DatasetFile, UploadedRole
from textcat_service.datasets.naming import Identities, Identity, flatten
from textcat_service.datasets.text_index import text_digest

_THIS = corrections.c.number == bindparam("this")


class CurrentDataset(NamedTuple):
    digest: str
    rows: int
    numbered_from: int
    identities: Identities


def current_datasets(connection: Connection, name: str) -> dict[UploadedRole, CurrentDataset]:
    rows = connection.execute(select(datasets).filter_by(name=name).order_by(datasets.c.role))
    return {
        row.role: CurrentDataset(row.digest, row.rows, row.numbered_from, row.identities)
        for row in rows
    }


def dataset_digests(connection: Connection) -> set[str]:
    return set(connection.scalars(select(datasets.c.digest)))


def labels_in_use(connection: Connection, name: str) -> set[Identity]:
    """The labels that a model's examples were given."""
    queries = (
        select(table.c.identities).filter_by(name=name) for table in (datasets, posted_labels)
    )
    found = (each for query in queries for each in connection.scalars(query.distinct()))
    return {identity for each in found for identity in flatten(each)}


def take_numbers(connection: Connection, name: str, count: int) -> int:
    """Reserve numbers for new examples, and return the one before them. None is used twice."""
    advance = update(models).filter_by(name=name).values(last_example=models.c.last_example + count)
    return int(connection.execute(advance.returning(models.c.last_example)).scalar_one()) - count


def make_current(
    connection: Connection,
    name: str,
    digest: str,
    rows: Mapping[UploadedRole, int],
    identities: Identities,
) -> None:
    """Let a file take the place of the model's examples of each role that has a count in `rows`."""
    for role, count in rows.items():
        connection.execute(delete(datasets).filter_by(name=name, role=role))
        if count:
            dataset = CurrentDataset(
                digest, count, take_numbers(connection, name, count), identities
            )
            connection.execute(insert(datasets).values(name=name, role=role, **dataset._asdict()))


def repeated_corrections(connection: Connection, name: str, upload: DatasetFile) -> list[int]:
    """The numbers of the corrections whose id or text a new upload has too."""
    columns = (
        corrections.c[each] for each in ("number", "id", "id_digest", "text_digest", "in_upload")
    )
    return [
        row.number
        for row in connection.execute(select(*columns).filter_by(name=name))
        if any(upload.with_text("representative", row.text_digest))
        or (
            not (row.in_upload and _is_row_number(row.id))
            and any(upload.called("representative", row.id_digest))
        )
    ]


def outlive_upload(
    connection: Connection, name: str, repeated: Collection[int], sent_at: float
) -> None:
    """Keep what was posted as corrections when a new upload, `sent_at` some time, replaces the old.

    The upload overrules the `repeated` ones that were posted before it.
    """
    own, run = corrections.c.name == name, connection.execute
    if repeated:
        earlier = delete(corrections).where(own, _THIS, corrections.c.posted_at < sent_at)
        run(earlier, [{"this": number} for number in repeated])
    # The new upload's row numbers name other texts.
    relabelled = select(corrections.c.number, corrections.c.id).where(own, corrections.c.in_upload)
    if kept := {number: f"kept-{number}" for number, id in run(relabelled) if _is_row_number(id)}:
        ids = [
            {"this": number, "id": id, "id_digest": text_digest(id)} for number, id in kept.items()
        ]
        run(update(corrections).where(own, _THIS), ids)
    run(update(corrections).where(own, corrections.c.in_upload).values(in_upload=False))
    # As an expression, the name leaves only the digest's index to be used.
    has_row = (corrections.c.text_digest == posted_labels.c.text_digest) & (
        corrections.c.name + "" == name
    )
    run(delete(posted_labels).filter_by(name=name).where(~exists().where(has_row)))
    run(delete(replaced_rows).filter_by(name=name))


def delete_examples(connection: Connection, name: str) -> set[str]:
    """Delete all of a model's examples, and return the digests of their files."""
    digests = {each.digest for each in current_datasets(connection, name).values()}
    for table in (datasets, corrections, posted_labels, replaced_rows):
        connection.execute(delete(table).filter_by(name=name))
    return digests


def _is_row_number(id: object) -> bool:
    return str(id).startswith("row-")
