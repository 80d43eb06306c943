"""Posting an example: what it adds, replaces or relabels among those that are stored."""

import json
import uuid
from collections.abc import Collection
from typing import Literal

from sqlalchemy import bindparam, delete, insert, update

from textcat.hosting import RowId, RowLabel, listed
from textcat_service.database.connection import NOW
from textcat_service.database.schema import corrections, posted_labels, replaced_rows, reviews
from textcat_service.datasets.dataset import Extras, encode_text
from textcat_service.datasets.text_index import id_digest, row_digest, text_digest
from textcat_service.models.current_datasets import take_numbers
from textcat_service.models.examples import Example, Role, StoredExamples, with_digest

Effect = Literal["added", "replaced", "unchanged"]

# These run for every posted row, and building a statement takes longer than running it.
_DELETE_LABEL = delete(posted_labels).filter_by(
    name=bindparam("model"), text_digest=bindparam("digest")
)
_DELETE_WITH_ID = delete(corrections).where(with_digest(corrections, "id_digest"))
_ADD_LABEL, _ADD_CORRECTION = insert(posted_labels), insert(corrections).values(posted_at=NOW)
# The sum keeps the search to the ids' index, since thousands of rows may have one text.
_RENEW_CORRECTION = (
    update(corrections)
    .where(
        with_digest(corrections, "id_digest"), corrections.c.text_digest + 0 == bindparam("of_text")
    )
    .values(posted_at=NOW)
)


def post_example(
    stored: StoredExamples,
    id: RowId | None,
    text: str,
    label: RowLabel,
    extras: Extras,
    role: Role,
    *,
    is_contested: bool = False,
) -> tuple[RowId, Effect]:
    """Store an example, and give its label to every training row that has its text and fields.

    A text `is_contested` if the same request gives it other labels too, as an export of
    conflicting rows does. A row that then repeats what is stored settles nothing.
    """
    if id is not None and not extras.fields:  # A bare correction is for the row as it is.
        twins = (each for each in stored.with_id(id) if text_digest(each.text) == text_digest(text))
        extras = extras._replace(fields=next((each.extras.fields for each in twins), None))
    digest = row_digest(text, extras.fields)
    meant = _comparable(stored.naming.label_of(label, stored.naming.identify(listed(label))))
    same_text = [each for each in stored.with_text(digest) if each.role != "validation"]
    if id is None and role == "representative" and extras.time:
        # A text that comes again on another day is another row, as on a bank statement.
        id = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([digest, *extras.stored().values()])).hex
    same_id = same_text if id is None else stored.with_id(id)
    # What was first sent as a hard case may come again among all the rows of its day.
    was_enriched = _enrich(stored, same_id[:1] if id is None else same_id, digest, extras, role)
    as_it_was: Effect = "replaced" if was_enriched else "unchanged"
    for each in same_id:
        is_repeat = each.text_digest == digest and _comparable(each.label) == meant
        if is_repeat and (is_contested or each.role == "validation"):
            return each.id if id is None else id, as_it_was
    if id is None:
        id = same_text[0].id if same_text else uuid.uuid4().hex
        same_id = same_text[:1]
    same_id = [each for each in same_id if each.role != "validation"]
    is_stored = any(each.text_digest == digest for each in same_id)
    if is_stored and all(_comparable(each.label) == meant for each in same_text):
        return id, as_it_was
    _set_label(stored, digest, label)
    if not is_stored:
        _remove(stored, id, same_id)
    _note_posting(stored, id, text, extras, role, is_stored=is_stored)
    return id, "replaced" if same_id else "added"


def note_review(stored: StoredExamples, id: RowId) -> None:
    key = {"name": stored.name, "id_digest": id_digest(id)}
    stored.connection.execute(delete(reviews).filter_by(**key))
    for each in stored.with_id(id)[:1]:
        stored.connection.execute(
            insert(reviews).values(id=id, text_digest=each.text_digest, **key)
        )


def _enrich(
    stored: StoredExamples, same_id: Collection[Example], digest: int, extras: Extras, role: Role
) -> bool:
    """Give the posted examples with this text any new time, group or role. Return if it did."""
    has_changed = False
    for each in same_id:
        if each.posted_at is None or each.text_digest != digest:
            continue
        known = Extras(
            extras.time or each.extras.time,
            extras.group or each.extras.group,
            each.extras.fields,
        )
        own_role = role if role == "representative" else each.role
        if (known, own_role) != (each.extras, each.role):
            change = update(corrections).filter_by(name=stored.name, number=each.number)
            stored.connection.execute(change.values(role=own_role, **known.stored()))
            has_changed = True
    return has_changed


def _set_label(stored: StoredExamples, digest: int, label: RowLabel) -> None:
    key = {"name": stored.name, "text_digest": digest}
    row = {"label": label, "identities": stored.naming.identify(listed(label))}
    stored.run(_DELETE_LABEL, digest=digest)
    stored.connection.execute(_ADD_LABEL, key | row)


def _remove(stored: StoredExamples, id: RowId, examples: Collection[Example]) -> None:
    """Remove an id's examples. The uploaded ones stay in their file, and are only marked."""
    stored.run(_DELETE_WITH_ID, digest=id_digest(id))
    if uploaded := [each for each in examples if each.posted_at is None]:
        before = stored.datasets["representative"].numbered_from
        rows = [{"number": e.number - before, "text_digest": e.text_digest} for e in uploaded]
        stored.connection.execute(insert(replaced_rows).values(name=stored.name), rows)


def _note_posting(
    stored: StoredExamples, id: RowId, text: str, extras: Extras, role: Role, *, is_stored: bool
) -> None:
    """Renew the posted example with this id and text, or add one."""
    digest = row_digest(text, extras.fields)
    if not (
        is_stored and stored.run(_RENEW_CORRECTION, digest=id_digest(id), of_text=digest).rowcount
    ):
        number = take_numbers(stored.connection, stored.name, 1) + 1
        row = {"name": stored.name, "number": number, "id": id, "id_digest": id_digest(id)}
        row |= {"text": encode_text(text), "text_digest": digest, "in_upload": is_stored}
        row |= {"role": "correction" if is_stored else role, **extras.stored()}
        stored.connection.execute(_ADD_CORRECTION, row)


def _comparable(label: RowLabel | None) -> frozenset[str] | None:
    """A file spells the label 7 as "7", and a list's order says nothing."""
    return None if label is None else frozenset(map(str, listed(label)))
