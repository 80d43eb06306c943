"""The labelled texts that a model is retrained on.

Uploaded rows stay in their immutable dataset files, and the database holds only what was posted
since: corrections, the label last posted for a text, and which uploaded rows were replaced.
"""

import heapq
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, Executable, Table, bindparam, func, select

from textcat.hosting import RowId, RowLabel, in_bundles
from textcat_service.database.connection import Database
from textcat_service.database.schema import corrections, posted_labels, replaced_rows
from textcat_service.datasets.dataset import (
    DatasetFile,
    DatasetRow,
    Extras,
    UploadedRole,
    decode_text,
)
from textcat_service.datasets.naming import Naming
from textcat_service.datasets.text_index import id_digest
from textcat_service.models.current_datasets import CurrentDataset, current_datasets
from textcat_service.models.registry import recipe_of
from textcat_service.problems import ServiceError

Role = Literal["representative", "correction", "validation"]

_LabelledRole = Literal["representative", "validation"]

_BATCH_ROWS = 500
_LISTED = ~corrections.c.in_upload


def with_digest(table: Table, column: str) -> ColumnElement[bool]:
    """A model's rows with a digest. The name is an expression, so that no index on it serves.

    PostgreSQL takes a model that its statistics lack for a tiny one, and would scan it all.
    """
    return (table.c[column] == bindparam("digest")) & (table.c.name + "" == bindparam("model"))


# These run for every posted row, and building a statement takes longer than running it.
_IN_ORDER = select(corrections).where(_LISTED).order_by(corrections.c.number)
_WITH_ID = _IN_ORDER.where(with_digest(corrections, "id_digest"))
_FIRST_WITH_TEXT = _IN_ORDER.where(with_digest(corrections, "text_digest")).limit(1)
_REPLACED_WITH_TEXT = select(replaced_rows.c.number).where(
    with_digest(replaced_rows, "text_digest")
)
_LABELS = select(posted_labels).where(
    posted_labels.c.name == bindparam("model"),
    posted_labels.c.text_digest.in_(bindparam("digests", expanding=True)),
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

    def with_text(self, digest: int) -> list[Example]:
        """Enough of the examples with a text to show all its labels, the oldest first."""
        replaced = set(self.run(_REPLACED_WITH_TEXT, digest=digest).scalars())
        found = self._corrections(_FIRST_WITH_TEXT, digest=digest)
        for role in self._labelled_roles:
            skipped = replaced if role == "representative" else set()
            found += self._uploaded(role, self._file(role).with_text(role, digest, skipped))
        return sorted(found, key=lambda example: example.number)

    def _uploaded(self, role: _LabelledRole, rows: Iterator[DatasetRow]) -> Iterator[Example]:
        """Rows of a dataset file as they are now: relabelled, or left out if they were replaced."""
        dataset, posted, replaced = self.datasets[role], {}, set[int]()
        for batch in in_bundles(rows, _BATCH_ROWS):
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
        rows = self.run(query, **values).all()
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
        rows = self.run(_LABELS, digests=list(digests)) if digests else ()
        return {row.text_digest: self.naming.label_of(row.label, row.identities) for row in rows}

    @property
    def _labelled_roles(self) -> list[_LabelledRole]:
        return [role for role in self.datasets if role != "unlabelled"]

    def _file(self, role: UploadedRole) -> DatasetFile:
        return self.files[self.datasets[role].digest]

    def run(self, statement: Executable, **values: object) -> Any:
        """Execute a statement, with this model's name as its parameter `model`."""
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
