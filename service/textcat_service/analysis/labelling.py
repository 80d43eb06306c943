"""Suggesting what to label and discovering topics, in a model's pool or in an upload."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field

import textcat
from textcat import Corpus, Prediction
from textcat.hosting import InputFile, PoolRow, Progress, RowId, Topic, open_pool, picked
from textcat_service.analysis.requests import DiscoverRequest, PoolForm, SuggestRequest
from textcat_service.child import run_in_child
from textcat_service.datasets.dataset import Dataset, DatasetFile, id_of_text
from textcat_service.limits import permitted_options
from textcat_service.models.catalog import Version
from textcat_service.models.examples import ExampleSource
from textcat_service.models.pool import StoredPool
from textcat_service.models.stored import StoredModel
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.intake import Upload, unlabelled_in, write_within_limits
from textcat_service.training.offloading import read_within_limits, run_on_files
from textcat_service.unicode import sendable

Result = TypeVar("Result")

_RANKED_LABELS = 5


class UnlabelledText(BaseModel):
    id: RowId = Field(description="The one that it was given, or else a hash of the text.")
    text: str


class PoolPage(BaseModel):
    texts: list[UnlabelledText]
    total: int = Field(description="On all pages.")
    next: int | None = Field(description="The `after` of the next page; null on the last.")


class Suggestion(UnlabelledText):
    row: int = Field(description="Its row in the file, or its position in the list.")
    prediction: Prediction | None


class Suggestions(BaseModel):
    version: int | None
    texts: list[Suggestion] = Field(description="The most worth labelling first.")


class Discovery(BaseModel):
    version: int | None
    topics: list[Topic] = Field(description="The least covered first, or else the largest.")


@dataclass(frozen=True)
class Sources:
    """What there is to go by, in a form that can be handed to a child process."""

    pool: StoredPool
    model: StoredModel | None = None
    examples: ExampleSource | None = None
    encoder: str | None = None
    excluded: InputFile | None = None
    text_columns: Sequence[str] = ()

    def safe_ids(self, rows: Sequence[PoolRow], file: DatasetFile) -> list[RowId]:
        """Return ids under which the rows can be posted: their own, unless another text has it."""
        with self.examples.open() if self.examples else nullcontext() as stored:

            def safe(id: RowId, text: str) -> RowId:
                texts = [each.text for each in file.unlabelled_with_id(id)]
                texts += [each.text for each in stored.with_id(id)] if stored else []
                is_own = all(each.split() == text.split() for each in texts)
                return id if is_own else id_of_text(text)

            return [safe("" if row.id is None else row.id, row.text) for row in rows]

    def texts_done(self) -> list[str]:
        if self.examples:
            with self.examples.open() as stored:
                return [example.text for example in stored.read()]
        if self.excluded:
            with open_pool(self.excluded, usual=self.text_columns) as file:
                return [row.text for row in file.rows]
        return []


Work = Callable[[Sources, Progress], Result]


def page(store: Store, name: str, after: int, limit: int) -> PoolPage:
    with store.examples(name).open() as stored:
        found, pool = list(islice(stored.unlabelled(after), limit + 1)), stored.pool
    return PoolPage(
        texts=[UnlabelledText(id=row.id, text=sendable(row.text)) for row in found[:limit]],
        total=pool.rows if pool else 0,
        next=found[limit - 1].number if len(found) > limit else None,
    )


def on_stored_pool(store: Store, version: Version, work: Work[Result]) -> Result:
    model = store.registry.stored(version.name, version.version, version.digest)

    def prepare(examples: ExampleSource) -> Callable[[Progress], Result]:
        if not (pool := store.pool(version.name)):
            raise ServiceError(
                409, f"{version.name!r} has no unlabelled texts. Retrain it with unlabelled."
            )
        return partial(work, Sources(pool, model, examples))

    with store.blobs.staging() as staging:
        return run_on_files(store.examples(version.name), prepare, store.settings, staging)


def on_upload(store: Store, form: PoolForm, files: dict[str, Upload], work: Work[Result]) -> Result:
    permitted_options({"encoder": form.encoder}, store.settings)
    path = files["file"].path.with_name("pool")
    uploads = [upload.path for upload in files.values()]
    write = partial(_write_pool, form, files, path, store.settings)
    read_within_limits(write, uploads, store.settings)
    excluded = files["exclude"].to_read(None, form.encoding, None) if "exclude" in files else None
    sources = Sources(StoredPool(path), None, None, form.encoder, excluded, form.text)
    return run_in_child(partial(work, sources), store.settings, path.parent)


def _write_pool(
    form: PoolForm, files: dict[str, Upload], path: Path, settings: Settings, max_bytes: int
) -> None:
    if excluded := files.get("exclude"):
        with open_pool(
            excluded.to_read(None, form.encoding, max_bytes)
        ):  # It refuses one too large.
            pass
    file = files["file"].to_read(form.sheet, form.encoding, max_bytes)
    dataset = Dataset(Corpus([], []), unlabelled=unlabelled_in(file, form.text))
    write_within_limits(dataset, path, settings)


def suggest(asked: SuggestRequest, sources: Sources, progress: Progress) -> Suggestions:
    model = sources.model.load() if sources.model else None
    with sources.pool.open() as file:
        skipped = (row.text for id in asked.exclude for row in file.unlabelled_with_id(id))
        positions = textcat.suggest(
            file.unlabelled_texts(),
            asked.n,
            model=model,
            exclude=[*sources.texts_done(), *skipped],
            encoder=sources.encoder,
            random=asked.random,
            seed=asked.seed,
            progress=progress,
        )
        rows = picked(file.unlabelled_rows(), positions)
        ids = sources.safe_ids(rows, file)
        answers = (
            model.classify_many([row.text for row in rows], top_k=_RANKED_LABELS)
            if model
            else [None] * len(rows)
        )
    texts = [
        Suggestion(id=id, text=sendable(row.text), row=row.number, prediction=answer)
        for id, row, answer in zip(ids, rows, answers, strict=True)
    ]
    return Suggestions(version=sources.model and sources.model.version, texts=texts)


def discover(asked: DiscoverRequest, sources: Sources, progress: Progress) -> Discovery:
    model = sources.model.load() if sources.model else None
    with sources.pool.open() as file:
        found = textcat.discover(
            file.unlabelled_texts(),
            asked.n,
            model=model,
            encoder=sources.encoder,
            progress=progress,
        )
        numbers = [row.number for row in file.unlabelled_rows()]
    topics = [
        replace(
            topic,
            rows=[numbers[at] for at in topic.rows],
            terms=sendable(topic.terms),
            texts=sendable(topic.texts),
        )
        for topic in found
    ]
    return Discovery(version=sources.model and sources.model.version, topics=topics)
