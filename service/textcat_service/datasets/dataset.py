"""A request's labelled documents, and the immutable file in which they are stored.

The file is a job's input and, once that job has trained on it, the model's examples. It is a SQLite
database, so that one row can be found without reading the rest. Its layout is a stored format.
"""

import json
import re
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from textcat import Corpus
from textcat.hosting import Label, PoolRow, RowId, RowLabel, listed
from textcat_service.datasets.text_index import (
    id_digest,
    part_digests,
    row_digest,
    text_digest,
    write_index,
)
from textcat_service.problems import ServiceError

UploadedRole = Literal["representative", "validation", "unlabelled"]

# A file has a table for each role. Its rows without an id are called by a prefix and their row.
_PREFIXES: dict[UploadedRole, str] = {
    "representative": "row",
    "validation": "validation",
    "unlabelled": "unlabelled",
}
_TABLE = """CREATE TABLE {0} (
    number INTEGER PRIMARY KEY, id TEXT, row INTEGER, label TEXT, text BLOB,
    time TEXT, row_group TEXT, fields TEXT, id_digest INTEGER, text_digest INTEGER
)"""
_INDEXES = (
    "CREATE INDEX {0}_ids ON {0} (id_digest)",
    "CREATE INDEX {0}_texts ON {0} (text_digest, label)",
)

_OF_A_CORPUS = "id, row, label, text, time, row_group, fields"
_EXTRAS = {"times": "time", "groups": "row_group"}
_NOTED = (
    "warnings",
    "text_columns",
    "label_columns",
    "hierarchy",
    "time_column",
    "date_order",
    "group_column",
    "suggested",
)


class Extras(NamedTuple):
    """What is known of a row besides its text and label."""

    time: datetime | None = None
    group: str | None = None
    fields: dict[str, Any] | None = None
    """Without the missing values."""

    @classmethod
    def from_stored(cls, time: str | None, group: str | None, fields: str | None) -> "Extras":
        if not (time or group or fields):
            return _NO_EXTRAS
        moment = datetime.fromisoformat(time) if time else None
        return cls(moment, *(json.loads(each) if each else None for each in (group, fields)))

    def stored(self) -> dict[str, str | None]:
        """Return the columns that hold these, in a dataset file and in the database alike."""
        group, fields = (json.dumps(each) if each else None for each in self[1:])
        return {
            "time": self.time.isoformat() if self.time else None,
            "row_group": group,
            "fields": fields,
        }


_NO_EXTRAS = Extras()

NewRow = tuple[int, RowId | None, int, Any, str, Extras]
"""A row to write: its number, its given id, its row in the upload, its label, text and extras."""


class DatasetRow(NamedTuple):
    number: int
    id: RowId
    label: RowLabel
    text: str
    text_digest: int
    extras: Extras
    has_id: bool
    """False if `id` is only a name for its row."""


class Unlabelled(NamedTuple):
    """A pool on its way from a request to a file."""

    rows: Iterable[PoolRow]
    notes: dict[str, Any]
    """Complete once the rows are exhausted."""


@dataclass(frozen=True)
class Dataset:
    """The labelled rows are in memory, which only a child process or a small request can afford."""

    corpus: Corpus
    validation: Corpus | None = None
    label_map: dict[str, Label | None] | None = None
    given_ids: Sequence[RowId | None] = ()
    """None means that the request gave the row no id."""
    given_validation_ids: Sequence[RowId | None] = ()
    unlabelled: Unlabelled | None = None

    def write(self, path: Path) -> None:
        """Write the file, and its text index beside it."""
        tables = {"representative": _new_rows(self.corpus, self.given_ids)}
        notes = {"representative": _notes(self.corpus)}
        if self.validation is not None:
            tables["validation"] = _new_rows(self.validation, self.given_validation_ids)
            notes["validation"] = _notes(self.validation)
        if self.unlabelled is not None:
            tables["unlabelled"] = _new_pool_rows(self.unlabelled.rows)
            notes["unlabelled"] = self.unlabelled.notes
        write_dataset(path, tables, notes, self.label_map)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The corpora and the label map in a file. A row without an id has its row as one."""
        with DatasetFile(path) as file:
            validation = file.corpus("validation") if "validation" in file.roles else None
            return cls(file.corpus("representative"), validation, file.label_map)


class DatasetFile:
    """Open for the length of a `with` block."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> Self:
        try:
            address = f"{self._path.absolute().as_uri()}?mode=ro&immutable=1"
            self._database = sqlite3.connect(address, uri=True)
            self._facts = json.loads(self._database.execute("SELECT * FROM facts").fetchone()[0])
        except sqlite3.Error as error:
            detail = f"The examples in blobs/{self._path.name} cannot be read: {error}."
            raise ServiceError(503, f"{detail} Put that file back from a backup.") from None
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()

    @property
    def roles(self) -> list[UploadedRole]:
        return list(self._facts["labels"])

    @property
    def label_map(self) -> dict[str, Label | None]:
        return self._facts["label_map"] or {}

    @property
    def warnings(self) -> list[str]:
        """Those of reading the upload."""
        return list(self._facts["notes"]["representative"]["warnings"])

    @cached_property
    def labels(self) -> list[Label]:
        """The distinct labels of all roles, as they were uploaded."""
        return list(dict.fromkeys(one for each in self._facts["labels"].values() for one in each))

    def count(self, role: UploadedRole) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {role}").fetchone()[0])

    def characters(self, role: UploadedRole) -> int:
        return int(self._database.execute(f"SELECT total(length(text)) FROM {role}").fetchone()[0])

    def corpus(self, role: UploadedRole) -> Corpus:
        return self._corpus(role, self._database.execute(f"SELECT {_OF_A_CORPUS} FROM {role}"))

    def bundles(self, role: UploadedRole, rows: int) -> Iterator[Corpus]:
        """Yield the corpus so many rows at a time. Each has the columns that any has."""
        columns = [name for name, stored in _EXTRAS.items() if self.has(role, stored)]
        found = self._database.execute(f"SELECT {_OF_A_CORPUS} FROM {role}")
        while bundle := self._corpus(role, found.fetchmany(rows)):
            blank: Any = [None] * len(bundle)
            yield replace(bundle, **{name: getattr(bundle, name) or blank for name in columns})

    def _corpus(self, role: UploadedRole, found: Iterable[Any]) -> Corpus:
        texts, ids, rows, extras = [], [], [], []
        labels: list[Any] = []
        for id, row, label, text, *more in found:
            extras.append(Extras.from_stored(*more))
            texts.append(decode_text(text))
            labels.append(_parse_label(label))
            ids.append(row if id is None else json.loads(id))
            rows.append(row)
        notes = self.notes(role)
        names = notes.pop("field_names", None)
        return with_extras(Corpus(texts, labels, ids, rows, **notes), extras, names)

    def notes(self, role: UploadedRole) -> dict[str, Any]:
        """What its corpus had besides rows: arguments of `Corpus`, and the `field_names`."""
        return dict(self._facts["notes"].get(role, {}))

    def has_extras(self, role: UploadedRole) -> bool:
        return self.has(role, "time", "row_group", "fields")

    def has(self, role: UploadedRole, *columns: str) -> bool:
        """Whether any row has a value in any of these columns."""
        query = f"SELECT 1 FROM {role} WHERE {' OR '.join(f'{c} NOTNULL' for c in columns)} LIMIT 1"
        return self._database.execute(query).fetchone() is not None

    def rows(self, role: UploadedRole, after: int = 0) -> Iterator[DatasetRow]:
        """The rows with a higher number than `after`, in order."""
        return self._select(role, "number > ? ORDER BY number", after)

    def with_id(self, role: UploadedRole, digest: int) -> Iterator[DatasetRow]:
        return self._select(role, "id_digest = ?", digest)

    def with_text(
        self, role: UploadedRole, digest: int, skipped: Collection[int] = ()
    ) -> Iterator[DatasetRow]:
        """For each label that a text has, its first row, so that many copies cost no more."""
        label = ""
        which = "text_digest = ? AND label > ? ORDER BY label, number"
        while True:
            rows = self._select(role, which, digest, label)
            if (first := next((row for row in rows if row.number not in skipped), None)) is None:
                return
            yield first
            label = json.dumps(first.label)

    def unlabelled_rows(self) -> Iterator[PoolRow]:
        for row, id, text in self._database.execute("SELECT row, id, text FROM unlabelled"):
            yield PoolRow(row, json.loads(id), decode_text(text))

    def unlabelled_texts(self) -> Iterator[str]:
        texts = self._database.execute("SELECT text FROM unlabelled")
        return (decode_text(text) for (text,) in texts)

    def unlabelled_with_id(self, id: RowId) -> Iterator[DatasetRow]:
        """The pool's rows with an id, which may also be the `id_of_text`."""
        if match := re.fullmatch("text-([0-9a-f]{16})", str(id)):
            return self.with_text(
                "unlabelled", int.from_bytes(bytes.fromhex(match[1]), signed=True)
            )
        return self.with_id("unlabelled", id_digest(id))

    def contested_texts(self) -> set[int]:
        """The digests of the texts that have different labels in different rows."""
        query = "SELECT text_digest FROM representative GROUP BY 1 HAVING min(label) < max(label)"
        return {digest for (digest,) in self._database.execute(query)}

    def copy(
        self, role: UploadedRole, path: Path, texts: Iterable[int] = (), numbers: Iterable[int] = ()
    ) -> int:
        """Write a file of one role's rows, without these texts and numbers. Return how many."""
        with _writing(path) as database:
            self._database.backup(database)
            for other in set(self.roles) - {role}:
                database.execute(f"DELETE FROM {other}")
            database.executemany(f"DELETE FROM {role} WHERE text_digest = ?", zip(texts))
            database.executemany(f"DELETE FROM {role} WHERE number = ?", zip(numbers))
            database.commit()
            database.execute("VACUUM")  # A deleted row's bytes stay in the file until then.
            _write_index(database, [role], path)
            return int(database.execute(f"SELECT count(*) FROM {role}").fetchone()[0])

    def _select(self, role: UploadedRole, which: str, *values: object) -> Iterator[DatasetRow]:
        columns = "number, id, row, label, text, text_digest, time, row_group, fields"
        found = self._database.execute(f"SELECT {columns} FROM {role} WHERE {which}", values)
        for number, id, row, label, text, digest, *more in found:
            extras = Extras.from_stored(*more)
            name = f"{_PREFIXES[role]}-{row}" if id is None else json.loads(id)
            yield DatasetRow(
                number, name, _parse_label(label), decode_text(text), digest, extras, id is not None
            )


def with_extras(corpus: Corpus, extras: Sequence[Extras], names: Sequence[str] | None) -> Corpus:
    """Return the corpus with its rows' times, groups, and the fields with these names, or all."""
    times, groups = [each.time for each in extras], [each.group for each in extras]
    if names is None:
        names = list(dict.fromkeys(name for each in extras for name in each.fields or ()))
    fields = {name: [(each.fields or {}).get(name) for each in extras] for name in names}
    return replace(
        corpus,
        times=times if any(times) else None,
        groups=groups if any(groups) else None,
        fields=fields or None,
    )


def id_of_text(text: str) -> str:
    return f"text-{text_digest(text) % 2**64:016x}"


def index_of(path: Path) -> Path:
    """Where the text index of a file in a staging folder is written."""
    return path.with_suffix(".index")


def write_dataset(
    path: Path,
    tables: Mapping[Any, Iterable[NewRow]],
    notes: Mapping[str, Any],
    label_map: Mapping[str, Label | None] | None = None,
) -> None:
    """Write each role's rows to a new file, a few at a time, and its text index beside it."""
    labels: dict[str, dict[Label, None]] = {role: {} for role in tables}

    def values(role: UploadedRole) -> Iterator[tuple[object, ...]]:
        for number, id, row, label, text, extras in tables[role]:
            labels[role] |= dict.fromkeys(listed(label))
            name = f"{_PREFIXES[role]}-{row}" if id is None else str(id)
            content = None if id is None else json.dumps(id), row, json.dumps(label)
            digests = id_digest(name), row_digest(text, extras.fields)
            yield number, *content, encode_text(text), *extras.stored().values(), *digests

    with _writing(path) as database:
        for role in tables:
            database.execute(_TABLE.format(role))
            database.executemany(
                f"INSERT INTO {role} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values(role)
            )
            for index in _INDEXES:
                database.execute(index.format(role))
        distinct = {role: list(each) for role, each in labels.items()}
        # With the salt no two uploads share a file, so deleting one never races with another.
        facts = {
            "labels": distinct,
            "notes": notes,
            "label_map": label_map,
            "salt": uuid.uuid4().hex,
        }
        database.execute("CREATE TABLE facts AS SELECT ?", [json.dumps(facts)])
        _write_index(database, tables, path)


def encode_text(text: str) -> bytes:
    """A text as a database stores it: in bytes, as it may hold a NUL or half a surrogate pair."""
    return text.encode(errors="surrogatepass")


def decode_text(stored: bytes) -> str:
    return stored.decode(errors="surrogatepass")


@contextmanager
def _writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Needs no journal, since a file is stored only once it is whole."""
    path.unlink(missing_ok=True)  # A pool that proves too large is written again, by a child.
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield database
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise ServiceError.disk_full() from error
        raise


def _write_index(database: sqlite3.Connection, roles: Iterable[str], path: Path) -> None:
    notes = json.loads(database.execute("SELECT * FROM facts").fetchone()[0])["notes"]

    def digests(role: str) -> Iterator[int]:
        yield from (digest for (digest,) in database.execute(f"SELECT text_digest FROM {role}"))
        for (text,) in database.execute(f"SELECT text FROM {role} WHERE fields IS NOT NULL"):
            yield text_digest(decode_text(text))
        if len(notes.get(role, {}).get("text_columns") or ()) > 1:
            for (text,) in database.execute(f"SELECT text FROM {role}"):
                yield from part_digests(decode_text(text))

    write_index(index_of(path), (digest for role in roles for digest in digests(role)))


def _new_rows(corpus: Corpus, ids: Sequence[RowId | None]) -> Iterator[NewRow]:
    numbers, rows = range(1, len(corpus) + 1), corpus.rows or range(len(corpus))
    unknown, columns = [None] * len(corpus), corpus.fields or {}
    records = (
        {name: column[row] for name, column in columns.items() if column[row] is not None} or None
        for row in range(len(corpus))
    )
    extras = map(Extras, corpus.times or unknown, corpus.groups or unknown, records)
    return zip(numbers, ids, rows, corpus.labels, corpus.texts, extras, strict=True)


def _new_pool_rows(rows: Iterable[PoolRow]) -> Iterator[NewRow]:
    """Yield the rows, each without an id named by its text, so that it holds in any pool."""
    for number, (row, id, text) in enumerate(rows, start=1):
        yield number, id_of_text(text) if id is None else id, row, [], text, _NO_EXTRAS


def _notes(corpus: Corpus) -> dict[str, Any]:
    # Times that come only later, with posted rows, were not asked for in training either.
    is_unasked = corpus.time_is_guessed or corpus.times is None
    return {name: getattr(corpus, name) for name in _NOTED} | {
        "time_is_guessed": is_unasked,
        "field_names": list(corpus.fields or ()),
    }


_parse_label = lru_cache(4096)(json.loads)
