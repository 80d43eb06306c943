"""The labelled texts that a model is retrained on.

Uploaded rows stay in their immutable dataset files, and the database holds only what was posted
since: corrections, the label last posted for a text, and which uploaded rows were replaced.
"""

import heapq
import json
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from textcat.hosting import RowId, RowLabel, listed
from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import corrections, posted_labels, replaced_rows, reviews
from textcat_service.datasets.dataset import (
    DatasetFile,
    DatasetRow,
    Extras,
    UploadedRole,
    decode_text,
    encode_text,
)
from textcat_service.datasets.naming import Naming
from textcat_service.datasets.text_index import id_digest, row_digest, text_digest
from textcat_service.models.current_datasets import CurrentDataset, current_datasets, take_numbers
from textcat_service.models.registry import recipe_of
from textcat_service.problems import ServiceError

Role = Literal["representative", "correction", "validation"]
Effect = Literal["added", "replaced", "unchanged"]

_LabelledRole = Literal["representative", "validation"]

_BATCH_ROWS = 500
_LISTED = ~corrections.c.in_upload


def _own(table: Table, column: str) -> ColumnElement[bool]:
    """A model's rows with a digest. The name is an expression, so that no index on it serves.

    PostgreSQL takes a model that its statistics lack for a tiny one, and would scan it all.
    """
    return (table.c[column] == bindparam("digest")) & (table.c.name + "" == bindparam("model"))


# These run for every posted row, and building a statement takes longer than running it.
_IN_ORDER = select(corrections).where(_LISTED).order_by(corrections.c.number)
_WITH_ID = _IN_ORDER.where(_own(corrections, "id_digest"))
_FIRST_WITH_TEXT = _IN_ORDER.where(_own(corrections, "text_digest")).limit(1)
_REPLACED_WITH_TEXT = select(replaced_rows.c.number).where(_own(replaced_rows, "text_digest"))
_LABELS = select(posted_labels).where(
    posted_labels.c.name == bindparam("model"),
    posted_labels.c.text_digest.in_(bindparam("digests", expanding=True)),
)
_DELETE_LABEL = delete(posted_labels).filter_by(
    name=bindparam("model"), text_digest=bindparam("digest")
)
_DELETE_WITH_ID = delete(corrections).where(_own(corrections, "id_digest"))
_ADD_LABEL, _ADD_CORRECTION = insert(posted_labels), insert(corrections).values(posted_at=NOW)
# The sum keeps the search to the ids' index, since thousands of rows may have one text.
_RENEW_CORRECTION = (
    update(corrections)
    .where(_own(corrections, "id_digest"), corrections.c.text_digest + 0 == bindparam("of_text"))
    .values(posted_at=NOW)
)


class Example(NamedTuple):
    number: int
    id: RowId
    role: Role
    text: str
    label: RowLabel | None
    """As the version in question calls it. None if that has no name for it."""
    text_digest: int
    extras: Extras
    posted_at: float | None = None
    """None for a row of an upload."""


@dataclass(frozen=True)
class ExampleSource:
    """Where a model's examples are."""

    database: Database
    fetch: Callable[[str], Path]
    name: str

    @contextmanager
    def open(
        self, naming: Naming | None = None, *, writing: bool = False
    ) -> Iterator["StoredExamples"]:
        """The examples within one transaction, by default under the active version's names."""
        while True:
            # Files are fetched first, since that may take long, and so must be checked afterwards.
            digests = self.digests()
            with ExitStack() as stack:
                try:
                    files = {
                        each: stack.enter_context(DatasetFile(self.fetch(each))) for each in digests
                    }
                except ServiceError:
                    if self.digests() == digests:
                        raise
                    continue
                begin = self.database.writing if writing else self.database.reading
                connection = stack.enter_context(begin())
                current = current_datasets(connection, self.name)
                if all(each.digest in files for each in current.values()):
                    naming = naming or recipe_of(connection, self.name).naming
                    yield StoredExamples(connection, self.name, naming, current, files)
                    return

    def for_child(self) -> Self:
        """A copy that another process can open, with its files on this machine."""
        paths = [self.fetch(digest) for digest in self.digests()]
        return replace(self, fetch=(paths[0].parent if paths else Path()).joinpath)

    def digests(self) -> set[str]:
        """Return the digests of the dataset files that are current."""
        with self.database.reading() as connection:
            return {each.digest for each in current_datasets(connection, self.name).values()}


@dataclass(frozen=True)
class StoredExamples:
    """One model's examples, within a transaction. Texts that differ only in white space are one."""

    connection: Connection
    name: str
    naming: Naming
    datasets: Mapping[UploadedRole, CurrentDataset]
    files: Mapping[str, DatasetFile]

    @property
    def pool(self) -> CurrentDataset | None:
        """Its texts are no examples, so only `unlabelled` and `unlabelled_with_id` give them."""
        return self.datasets.get("unlabelled")

    def unlabelled(self, after: int) -> Iterator[DatasetRow]:
        return self._file("unlabelled").rows("unlabelled", after) if self.pool else iter(())

    def unlabelled_with_id(self, id: RowId) -> list[DatasetRow]:
        return list(self._file("unlabelled").unlabelled_with_id(id)) if self.pool else []

    def read(self, role: Role | None = None, after: int = 0) -> Iterator[Example]:
        """The examples with a higher number than `after`, in the order they were stored."""
        streams = [
            self._uploaded(
                each, self._file(each).rows(each, after - self.datasets[each].numbered_from)
            )
            for each in self._labelled_roles
            if role in (None, each)
        ]
        if role != "validation":
            streams.append(self._posted_after(after, role))
        return heapq.merge(*streams, key=lambda example: example.number)

    def has_extras(self) -> bool:
        """Whether any example has a time, a group or a field."""
        known = func.coalesce(
            corrections.c.time, corrections.c.row_group, corrections.c.fields
        ).is_not(None)
        posted = select(corrections.c.number).filter_by(name=self.name).where(known).limit(1)
        is_uploaded = any(self._file(role).has_extras(role) for role in self._labelled_roles)
        return is_uploaded or self.connection.scalar(posted) is not None

    def has_fields(self) -> bool:
        posted = select(corrections.c.number).filter_by(name=self.name)
        is_uploaded = any(self._file(role).notes(role).get("field_names") for role in self.datasets)
        found = self.connection.scalar(posted.where(corrections.c.fields.is_not(None)).limit(1))
        return is_uploaded or found is not None

    def notes_on_upload(self) -> dict[str, Any]:
        has_upload = "representative" in self.datasets
        return self._file("representative").notes("representative") if has_upload else {}

    def with_id(self, id: RowId) -> list[Example]:
        """The examples with an id. An upload can give several rows the same one."""
        digest = id_digest(id)
        uploaded = (
            self._uploaded(role, self._file(role).with_id(role, digest))
            for role in self._labelled_roles
        )
        posted = self._corrections(_WITH_ID, digest=digest)
        return [*(example for rows in uploaded for example in rows), *posted]

    def latest_posted(self, since: float, most: int) -> list[Example]:
        """The examples that were posted or relabelled after a time, the newest first."""
        query = select(corrections).filter_by(name=self.name).where(corrections.c.posted_at > since)
        newest = corrections.c.posted_at.desc(), corrections.c.number.desc()
        return self._corrections(query.order_by(*newest).limit(most))

    def note_review(self, id: RowId) -> None:
        key = {"name": self.name, "id_digest": id_digest(id)}
        self.connection.execute(delete(reviews).filter_by(**key))
        for each in self.with_id(id)[:1]:
            self.connection.execute(
                insert(reviews).values(id=id, text_digest=each.text_digest, **key)
            )

    def post(
        self,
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
            twins = (
                each for each in self.with_id(id) if text_digest(each.text) == text_digest(text)
            )
            extras = extras._replace(fields=next((each.extras.fields for each in twins), None))
        digest = row_digest(text, extras.fields)
        meant = _comparable(self.naming.label_of(label, self.naming.identify(listed(label))))
        same_text = [each for each in self._with_text(digest) if each.role != "validation"]
        if id is None and role == "representative" and extras.time:
            # A text that comes again on another day is another row, as on a bank statement.
            id = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([digest, *extras.stored().values()])).hex
        same_id = same_text if id is None else self.with_id(id)
        # What was first sent as a hard case may come again among all the rows of its day.
        was_enriched = self._enrich(same_id[:1] if id is None else same_id, digest, extras, role)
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
        self._set_label(digest, label)
        if not is_stored:
            self._remove(id, same_id)
        self._note_posting(id, text, extras, role, is_stored=is_stored)
        return id, "replaced" if same_id else "added"

    def _enrich(self, stored: Collection[Example], digest: int, extras: Extras, role: Role) -> bool:
        """Give the posted examples with this text any new time, group or role. Return if it did."""
        has_changed = False
        for each in stored:
            if each.posted_at is None or each.text_digest != digest:
                continue
            known = Extras(
                extras.time or each.extras.time,
                extras.group or each.extras.group,
                each.extras.fields,
            )
            own_role = role if role == "representative" else each.role
            if (known, own_role) != (each.extras, each.role):
                change = update(corrections).filter_by(name=self.name, number=each.number)
                self.connection.execute(change.values(role=own_role, **known.stored()))
                has_changed = True
        return has_changed

    def _set_label(self, digest: int, label: RowLabel) -> None:
        key = {"name": self.name, "text_digest": digest}
        row = {"label": label, "identities": self.naming.identify(listed(label))}
        self._run(_DELETE_LABEL, digest=digest)
        self.connection.execute(_ADD_LABEL, key | row)

    def _remove(self, id: RowId, examples: Collection[Example]) -> None:
        """Remove an id's examples. The uploaded ones stay in their file, and are only marked."""
        self._run(_DELETE_WITH_ID, digest=id_digest(id))
        if uploaded := [each for each in examples if each.posted_at is None]:
            before = self.datasets["representative"].numbered_from
            rows = [{"number": e.number - before, "text_digest": e.text_digest} for e in uploaded]
            self.connection.execute(insert(replaced_rows).values(name=self.name), rows)

    def _note_posting(
        self, id: RowId, text: str, extras: Extras, role: Role, *, is_stored: bool
    ) -> None:
        """Renew the posted example with this id and text, or add one."""
        digest = row_digest(text, extras.fields)
        if not (
            is_stored
            and self._run(_RENEW_CORRECTION, digest=id_digest(id), of_text=digest).rowcount
        ):
            number = take_numbers(self.connection, self.name, 1) + 1
            row = {"name": self.name, "number": number, "id": id, "id_digest": id_digest(id)}
            row |= {"text": encode_text(text), "text_digest": digest, "in_upload": is_stored}
            row |= {"role": "correction" if is_stored else role, **extras.stored()}
            self.connection.execute(_ADD_CORRECTION, row)

    def _with_text(self, digest: int) -> list[Example]:
        """Enough of the examples with a text to show all its labels, the oldest first."""
        replaced = set(self._run(_REPLACED_WITH_TEXT, digest=digest).scalars())
        found = self._corrections(_FIRST_WITH_TEXT, digest=digest)
        for role in self._labelled_roles:
            skipped = replaced if role == "representative" else set()
            found += self._uploaded(role, self._file(role).with_text(role, digest, skipped))
        return sorted(found, key=lambda example: example.number)

    def _uploaded(self, role: _LabelledRole, rows: Iterator[DatasetRow]) -> Iterator[Example]:
        """Rows of a dataset file as they are now: relabelled, or left out if they were replaced."""
        dataset, posted, replaced = self.datasets[role], {}, set[int]()
        while batch := list(islice(rows, _BATCH_ROWS)):
            if role == "representative":
                posted = self._posted_labels({row.text_digest for row in batch})
                numbers = replaced_rows.c.number
                near = numbers.between(min(batch).number, max(batch).number)
                replaced = set(
                    self.connection.scalars(select(numbers).filter_by(name=self.name).where(near))
                )
            for number, id, given, text, digest, extras, _ in batch:
                if number not in replaced:
                    label = (
                        posted[digest]
                        if digest in posted
                        else self.naming.label_of(given, dataset.identities)
                    )
                    yield Example(
                        dataset.numbered_from + number, id, role, text, label, digest, extras
                    )

    def _posted_after(self, number: int, role: Role | None) -> Iterator[Example]:
        # In batches, since PostgreSQL's driver holds the whole of a result in memory.
        own = _IN_ORDER.filter_by(name=self.name).limit(_BATCH_ROWS)
        own = own.where(corrections.c.role == role) if role else own
        while batch := self._corrections(own.where(corrections.c.number > number)):
            yield from batch
            number = batch[-1].number

    def _corrections(self, query: Executable, **values: object) -> list[Example]:
        rows = self._run(query, **values).all()
        labels = self._posted_labels({row.text_digest for row in rows})
        return [
            Example(
                row.number,
                row.id,
                row.role,
                decode_text(row.text),
                labels[row.text_digest],
                row.text_digest,
                Extras.from_stored(row.time, row.row_group, row.fields),
                row.posted_at,
            )
            for row in rows
        ]

    def _posted_labels(self, digests: Collection[int]) -> dict[int, RowLabel | None]:
        rows = self._run(_LABELS, digests=list(digests)) if digests else ()
        return {row.text_digest: self.naming.label_of(row.label, row.identities) for row in rows}

    @property
    def _labelled_roles(self) -> list[_LabelledRole]:
        return [role for role in self.datasets if role != "unlabelled"]

    def _file(self, role: UploadedRole) -> DatasetFile:
        return self.files[self.datasets[role].digest]

    def _run(self, statement: Executable, **values: object) -> Any:
        return self.connection.execute(statement, {"model": self.name, **values})


def count_examples(connection: Connection, name: str) -> dict[Role, int]:
    """How many examples of each role a model has."""

    def count(table: Table, *which: ColumnElement[bool]) -> int:
        query = select(func.count()).where(table.c.name == name, *which)
        return connection.execute(query).scalar_one()

    rows = {role: each.rows for role, each in current_datasets(connection, name).items()}
    posted = {
        role: count(corrections, _LISTED, corrections.c.role == role)
        for role in ("representative", "correction")
    }
    return {
        "representative": rows.get("representative", 0)
        - count(replaced_rows)
        + posted["representative"],
        "correction": posted["correction"],
        "validation": rows.get("validation", 0),
    }


def count_posted(connection: Connection, name: str, since: float) -> int:
    """How many examples were posted or relabelled after a time."""
    query = select(func.count()).where(corrections.c.name == name, corrections.c.posted_at > since)
    return connection.execute(query).scalar_one()


def _comparable(label: RowLabel | None) -> frozenset[str] | None:
    """A file spells the label 7 as "7", and a list's order says nothing."""
    return None if label is None else frozenset(map(str, listed(label)))
