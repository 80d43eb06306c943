"""What becomes of a model's corrections when a new upload replaces the old one."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from textcat_service.database.schema import (
    corrections,
    posted_labels,
    replaced_rows,
    reviews,
)
from textcat_service.datasets.dataset import DatasetFile
from textcat_service.datasets.text_index import id_digest

_THIS = corrections.c.number == bindparam("this")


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
            and any(upload.with_id("representative", row.id_digest))
        )
    ]


def carry_over_corrections(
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
            {"this": number, "id": id, "id_digest": id_digest(id)} for number, id in kept.items()
        ]
        run(update(corrections).where(own, _THIS), ids)
    run(update(corrections).where(own, corrections.c.in_upload).values(in_upload=False))
    # As an expression, the name leaves only the digest's index to be used.
    has_row = (corrections.c.text_digest == posted_labels.c.text_digest) & (
        corrections.c.name + "" == name
    )
    run(delete(posted_labels).filter_by(name=name).where(~exists().where(has_row)))
    for table in replaced_rows, reviews:
        run(delete(table).filter_by(name=name))


def _is_row_number(id: object) -> bool:
    return str(id).startswith("row-")
