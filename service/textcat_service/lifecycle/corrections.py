"""Posting examples to a model, and reading them back."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from pydantic import BaseModel, Field

from textcat import DataError
from textcat.hosting import Format, RowId, RowLabel, listed, listing
from textcat_service.models.catalog import ModelSummary
from textcat_service.models.examples import Effect, Example, Role, StoredExamples
from textcat_service.models.recipe import Recipe
from textcat_service.store import Store
from textcat_service.training.dataset import Dataset
from textcat_service.training.intake import Submission, admit
from textcat_service.unicode import sendable

# A long post takes the write lock in turns. Posting is idempotent, so a half-done one is retried.
_ROWS_PER_COMMIT = 500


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

    @classmethod
    def of(cls, example: Example, recipe: Recipe) -> "ListedExample":
        label, text = example.label_under(recipe), sendable(example.text)
        return cls(id=example.id, text=text, label=label, role=example.role)


class ExamplePage(BaseModel):
    examples: list[ListedExample]
    total: int = Field(description="On all pages.")
    next: int | None = Field(description="The `after` of the next page; null on the last.")


def post(store: Store, name: str, submission: Submission) -> Receipt:
    with store.database.reading() as connection:
        model = store.registry.shown(connection, name)
    with store.blobs.staging() as staging:
        admit(submission, staging / "dataset", store.settings, to_train=False)
        dataset = Dataset.read(staging / "dataset")
    corpus = dataset.corpus
    labels = [_as_model_has_it(label, row, model) for row, label in enumerate(corpus.labels)]
    rows = zip(dataset.given_ids, corpus.texts, labels, strict=True)
    outcomes: list[tuple[RowId, Effect]] = []
    while batch := list(islice(rows, _ROWS_PER_COMMIT)):
        with store.database.writing() as connection:
            recipe = store.registry.recipe(connection, name)
            stored = StoredExamples(connection, name)
            outcomes += [stored.post(id, text, label, recipe) for id, text, label in batch]
    notes = [*corpus.warnings, *_label_warnings(labels, model, recipe)]
    counts = Counter(effect for _, effect in outcomes)
    return Receipt(
        added=counts["added"],
        replaced=counts["replaced"],
        unchanged=counts["unchanged"],
        ids=[id for id, _ in outcomes],
        warnings=sendable(notes),
    )


def page(store: Store, name: str, role: Role | None, after: int, limit: int) -> ExamplePage:
    with store.database.reading() as connection:
        recipe, stored = store.registry.recipe(connection, name), StoredExamples(connection, name)
        found, counts = list(stored.read(role, after, limit + 1)), stored.counts()
    return ExamplePage(
        examples=[ListedExample.of(example, recipe) for example in found[:limit]],
        total=counts.get(role, 0) if role else sum(counts.values()),
        next=found[limit - 1].number if len(found) > limit else None,
    )


def export(store: Store, name: str, role: Role | None, format: Format, file: BinaryIO) -> None:
    with store.database.reading() as connection:
        recipe = store.registry.recipe(connection, name)
        rows = (
            (each.id, sendable(each.text), each.label_under(recipe), each.role)
            for each in StoredExamples(connection, name).read(role)
        )
        format.write(file, list(ListedExample.model_fields), rows)


def _as_model_has_it(label: object, row: int, model: ModelSummary) -> RowLabel:
    """Return `label` as a list if the model is multi-label, or else as its one label."""
    labels = listed(label)
    if model.multi_label:
        return labels
    if len(labels) != 1:
        raise DataError(
            f"Document {row} (counting from 0) has {len(labels)} labels, but {model.name!r} gives "
            "one to each text. Give it one, or train a model on lists of labels."
        )
    return labels[0]


def _label_warnings(given: list[RowLabel], model: ModelSummary, recipe: Recipe) -> Iterator[str]:
    labels = {str(one) for each in given for one in listed(each)}
    now = {label: recipe.follow(label, recipe.renamed_in) for label in sorted(labels)}
    if retired := [label for label, name in now.items() if name is None]:
        yield f"These labels are retired, so they will not be trained on: {listing(retired)}."
    known = set(map(str, model.labels))
    if new := [name for name in now.values() if name is not None and str(name) not in known]:
        yield f"These labels are new to the model: {listing(new)}."
