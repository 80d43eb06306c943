"""The labelled texts that a model is retrained on."""

import hashlib
import sys
import uuid
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from textcat import Corpus
from textcat.hosting import RowId, RowLabel
from textcat_service.database.connection import NOW
from textcat_service.database.schema import examples
from textcat_service.models.recipe import Recipe

Role = Literal["representative", "correction", "validation"]
Effect = Literal["added", "replaced", "unchanged"]

_BATCH_ROWS = 1000
_TRAINED_ON = examples.c.role != "validation"
_POSTED = examples.c.posted_at.is_not(None)
_THIS = examples.c.number == bindparam("this")


@dataclass(frozen=True, slots=True)
class Example:
    number: int
    id: RowId
    role: Role
    text: str
    label: RowLabel
    """The label as it was given, before any renaming."""
    renamed_in: Sequence[int]
    """The versions whose `label_map` was in force at that time."""

    def label_under(self, recipe: Recipe) -> RowLabel | None:
        return recipe.follow(self.label, self.renamed_in)


class StoredExamples:
    """One model's examples, within a transaction."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self._name = name
        self._own = examples.c.name == name

    def counts(self) -> dict[str, int]:
        query = select(examples.c.role, func.count()).where(self._own).group_by(examples.c.role)
        return dict(self._connection.execute(query).all())

    def can_train(self) -> bool:
        return bool(self._select(self._own, _TRAINED_ON, limit=1))

    def read(
        self, role: Role | None = None, after: int = 0, limit: int | None = None
    ) -> Generator[Example, None, None]:
        """Yield the examples, in the order in which they were stored."""
        of_role = [examples.c.role == role] if role else []
        left = sys.maxsize if limit is None else limit
        # In batches, since PostgreSQL's driver holds the whole of a result in memory.
        while batch := self._select(
            self._own, examples.c.number > after, *of_role, limit=min(left, _BATCH_ROWS)
        ):
            yield from batch
            after, left = batch[-1].number, left - len(batch)

    def called(self, id: RowId) -> list[Example]:
        """Return the examples with this id. An upload can give several rows one id."""
        return self._select(self._own_with("key_digest", str(id)))

    def post(
        self, id: RowId | None, text: str, label: RowLabel, recipe: Recipe
    ) -> tuple[RowId, Effect]:
        """Store a correction. Its label goes to every training row that has its text."""
        same_text = self._own_with("text_digest", text)
        twins = self._select(same_text, _TRAINED_ON)
        if id is None:
            id = twins[0].id if twins else uuid.uuid4().hex
        same_id = self._own_with("key_digest", str(id))
        namesakes = self._select(same_id, _TRAINED_ON)
        is_stored = any(each.text == text for each in namesakes)
        meant = recipe.follow(label, recipe.renamed_in)
        if is_stored and all(each.label_under(recipe) == meant for each in twins):
            return id, "unchanged"
        verdict = {"label": label, "renamed_in": recipe.renamed_in, "posted_at": NOW}
        if twins:
            self._update(same_text & _TRAINED_ON, **verdict)
        if not is_stored:
            self._delete(same_id & _TRAINED_ON)
            row = self._row(id, "correction", text) | verdict
            self._connection.execute(insert(examples).values(row))
        return id, "replaced" if namesakes else "added"

    def replace(self, role: Role, corpus: Corpus, renamed_in: Sequence[int]) -> None:
        self._delete(self._own & (examples.c.role == role))
        values = (
            self._row(id, role, text) | {"label": label, "renamed_in": renamed_in}
            for id, text, label in zip(corpus.ids or (), corpus.texts, corpus.labels, strict=True)
        )
        while batch := list(islice(values, _BATCH_ROWS)):
            self._connection.execute(insert(examples), batch)

    def start_over(self, upload: Corpus, job_created_at: float, old: Recipe) -> None:
        """Replace the representative rows. The rest are kept, under the names that `old` gives."""
        self._rename_numbered_corrections()
        self._update(self._own & _POSTED & _TRAINED_ON, role="correction")
        self._delete(self._own & (examples.c.role == "representative"))
        if old.renamings:
            self._settle_labels(old)
        self._delete_superseded(upload, job_created_at)
        self.replace("representative", upload, [])

    def erase(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._delete(self._own_with("text_digest", text))

    def erase_all(self) -> int:
        return self._connection.execute(delete(examples).where(self._own)).rowcount

    def _rename_numbered_corrections(self) -> None:
        """Give new ids to the corrected rows whose id is a row number.

        In a new upload, those numbers name other texts.
        """
        corrected = self._select(self._own, _POSTED, examples.c.role == "representative")
        if renamed := [
            {"this": each.number, **_keys(f"kept-{each.number}")}
            for each in corrected
            if str(each.id).startswith("row-")
        ]:
            self._connection.execute(update(examples).where(_THIS), renamed)

    def _delete_superseded(self, upload: Corpus, uploaded_at: float) -> None:
        """Delete the examples posted before `upload` whose id or text it repeats.

        It avoids a join, which without statistics on the new rows can take quadratic time.
        """
        ids, texts = set(map(str, upload.ids or ())), set(upload.texts)
        if repeated := [
            {"this": each.number}
            for each in self._select(self._own, examples.c.posted_at < uploaded_at)
            if str(each.id) in ids or each.text in texts
        ]:
            self._connection.execute(delete(examples).where(_THIS), repeated)

    def _settle_labels(self, recipe: Recipe) -> None:
        labels = {each.number: each.label_under(recipe) for each in self.read()}
        if retired := [{"this": number} for number, label in labels.items() if label is None]:
            self._connection.execute(delete(examples).where(_THIS), retired)
        if kept := [
            {"this": number, "label": label, "renamed_in": []}
            for number, label in labels.items()
            if label is not None
        ]:
            self._connection.execute(update(examples).where(_THIS), kept)

    def _own_with(self, column: str, text: str) -> ColumnElement[bool]:
        """Return the condition that a row is this model's, and has the digest of `text`.

        The name is compared as an expression, so that only the digest's index can serve. PostgreSQL
        takes a model that its statistics lack for a tiny one, and would scan it all.
        """
        return (examples.c[column] == _digest(text)) & (examples.c.name + "" == self._name)

    def _row(self, id: RowId, role: Role, text: str) -> dict[str, Any]:
        content = {"text": _encode(text), "text_digest": _digest(text)}
        return {"name": self._name, "role": role, **_keys(id), **content}

    def _select(self, *which: ColumnElement[bool], limit: int | None = None) -> list[Example]:
        query = select(examples).where(*which).order_by(examples.c.number).limit(limit)
        return [_example(row) for row in self._connection.execute(query)]

    def _update(self, which: ColumnElement[bool], **values: Any) -> None:
        self._connection.execute(update(examples).where(which).values(values))

    def _delete(self, which: ColumnElement[bool]) -> None:
        self._connection.execute(delete(examples).where(which))


def _example(row: Any) -> Example:
    id = int(row.key) if row.id_is_integer else row.key
    text = row.text.decode(errors="surrogatepass")
    return Example(row.number, id, row.role, text, row.label, row.renamed_in)


def _keys(id: RowId) -> dict[str, Any]:
    return {"key": str(id), "key_digest": _digest(str(id)), "id_is_integer": isinstance(id, int)}


def _encode(text: str) -> bytes:
    """Return a text as bytes to store, since it may hold a NUL or half of a surrogate pair."""
    return text.encode(errors="surrogatepass")


def _digest(text: str) -> bytes:
    return hashlib.blake2b(_encode(text), digest_size=16).digest()
