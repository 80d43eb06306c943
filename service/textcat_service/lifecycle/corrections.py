"""Posting examples to a model, and reading them back."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, Field

from textcat import DataError
from textcat.hosting import Format, Label, RowId, RowLabel, ancestry, check_names, listed, listing
from textcat_service.datasets.dataset import DatasetFile
from textcat_service.datasets.naming import Naming
from textcat_service.models.catalog import ModelSummary, VersionDetails
from textcat_service.models.examples import Example, ExampleSource, Role, count_examples
from textcat_service.models.posting import Effect, note_review, post_example
from textcat_service.store import Store
from textcat_service.training.intake import EXPORT_COLUMNS, Submission, admit, for_model
from textcat_service.training.offloading import run_on_examples
from textcat_service.unicode import sendable

# A long post takes the write lock in turns. Posting is idempotent, so a half-done one is retried.
_TURN_SECONDS, _PAUSE_SECONDS = 0.05, 0.01


class Receipt(BaseModel):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    ids: list[RowId] = Field(description="Of each document, in order. One without an id gets one.")
    warnings: list[str]


class ListedExample(BaseModel):
    id: RowId
    text: str
    label: RowLabel | None = Field(
        description="As the active version names it; a list for multi-label, null if retired."
    )
    role: Role
    time: datetime | None = Field(None, description="In UTC.")
    group: str | None = None
    fields: dict[str, Any] | None = None

    @classmethod
    def of(cls, example: Example) -> "ListedExample":
        time, group, fields = example.extras
        return cls(
            id=example.id,
            text=sendable(example.text),
            label=example.label,
            role=example.role,
            time=time and time.replace(tzinfo=UTC),
            group=sendable(group),
            fields=sendable(fields),
        )


class ExamplePage(BaseModel):
    examples: list[ListedExample]
    total: int = Field(description="On all pages.")
    next: int | None = Field(description="The `after` of the next page; null on the last.")


def post(store: Store, name: str, submission: Submission) -> Receipt:
    with store.database.reading() as connection:
        model = store.registry.shown(connection, name)
        version = store.registry.look_up(connection, VersionDetails, name, model.version)
    separator = version.options.get("hierarchy")
    submission = for_model(submission, store, model)
    with store.blobs.staging() as staging:
        order = admit(submission, staging / "dataset", store.settings, to_train=False)
        with DatasetFile(staging / "dataset") as file:
            check_names(file.notes("representative")["field_names"], version.fields)
            if not model.multi_label:
                _require_one_label_each(file, name)
            outcomes, naming = _store_rows(
                store.examples(name), file, model.multi_label, separator, **order.parameters
            )
            notes = [*file.warnings, *_label_warnings(file.labels, model, naming, separator)]
    counts = Counter(effect for _, effect in outcomes)
    return Receipt(
        added=counts["added"],
        replaced=counts["replaced"],
        unchanged=counts["unchanged"],
        ids=[id for id, _ in outcomes],
        warnings=sendable(notes),
    )


def page(store: Store, name: str, role: Role | None, after: int, limit: int) -> ExamplePage:
    with store.examples(name).open() as stored:
        found = list(islice(stored.read(role, after), limit + 1))
        counts = count_examples(stored.connection, name)
    return ExamplePage(
        examples=list(map(ListedExample.of, found[:limit])),
        total=counts[role] if role else sum(counts.values()),
        next=found[limit - 1].number if len(found) > limit else None,
    )


def export(store: Store, name: str, role: Role | None, extension: str) -> BinaryIO:
    """An open file of a model's examples, which has no name on the disk."""
    format = replace(Format.of(extension), reversible=True)
    with store.blobs.staging() as staging:
        write = partial(_write_export, role, format, staging / "export")
        run_on_examples(write, store.examples(name), store.settings, staging)
        return (staging / "export").open("rb")


def _write_export(role: Role | None, format: Format, path: Path, source: ExampleSource) -> None:
    with source.open() as stored, path.open("wb") as file:
        columns, names = list(EXPORT_COLUMNS), {}
        if stored.has_extras():
            names = {name: None for each in stored.read(role) for name in each.extras.fields or ()}
            columns += ["time", "group"]
            columns += [f"fields.{name}" if name in columns else name for name in names]
        rows = (
            (e.id, e.text, e.label, e.role, *e.extras[:2], *map((e.extras.fields or {}).get, names))
            for e in stored.read(role)
        )
        format.write(file, columns, (row[: len(columns)] for row in rows))


def _store_rows(
    source: ExampleSource,
    file: DatasetFile,
    multi_label: bool,
    separator: str | None,
    role: Role,
    reviewed: bool = False,
) -> tuple[list[tuple[RowId, Effect]], Naming]:
    """Each row's id and what posting it did, and the naming under which the last was stored."""
    outcomes, contested = [], file.contested_texts()
    rows, suggested = file.rows("representative"), file.notes("representative").get("suggested")
    row = next(rows, None)
    while True:
        with source.open(writing=True) as stored:
            deadline = time.monotonic() + _TURN_SECONDS
            spellings = stored.naming.spellings(file.labels, separator)
            while row and time.monotonic() < deadline:
                labels = [spellings.get(each, each) for each in listed(row.label)]
                label = labels if multi_label else labels[0]
                id, is_contested = row.id if row.has_id else None, row.text_digest in contested
                if suggested:  # A sheet to label says how each row was drawn.
                    role = "correction" if suggested[row.number - 1] else "representative"
                outcomes.append(
                    post_example(
                        stored, id, row.text, label, row.extras, role, is_contested=is_contested
                    )
                )
                if reviewed:
                    note_review(stored, outcomes[-1][0])
                row = next(rows, None)
        if row is None:
            return outcomes, stored.naming
        time.sleep(_PAUSE_SECONDS)


def _require_one_label_each(file: DatasetFile, name: str) -> None:
    for row in file.rows("representative"):
        if (count := len(listed(row.label))) != 1:
            raise DataError(
                f"Document {row.number - 1} (counting from 0) has {count} labels, but {name!r} "
                "gives one to each text. Give it one, or train a model on lists of labels."
            )


def _label_warnings(
    given: list[Label], model: ModelSummary, naming: Naming, separator: str | None
) -> Iterator[str]:
    spellings = naming.spellings(given, separator)
    identities = naming.identify(spellings.get(label, label) for label in given)
    now = {label: naming.label_of(label, identities) for label in sorted(identities)}
    if retired := [label for label, name in now.items() if name is None]:
        yield f"These labels are retired, so they will not be trained on: {listing(retired)}."
    known = set(map(str, model.labels))
    names = [name for name in now.values() if name is not None]
    if separator:
        names = [ancestry(str(name), separator)[-1] for name in names]
    if new := [name for name in names if str(name) not in known]:
        yield f"These labels are new to the model: {listing(new)}."
    if separator:
        branches = {node for label in known for node in ancestry(label, separator)}
        former = {node for name in naming.identities for node in ancestry(name, separator)}
        named = {node for name in new for node in ancestry(str(name), separator)}
        if gone := sorted(named & former - branches):
            yield (
                f"The branches {listing(gone)} were renamed or dropped, and these examples would "
                "bring them back. If that is not meant, post them again with present names."
            )
