"""The part of a training job that runs in the child process, kept apart to import little."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from textcat import Corpus, Model
from textcat.hosting import (
    Bundle,
    ManyRows,
    Options,
    Progress,
    Request,
    are_many,
    obstacle_in,
    train_on,
)
from textcat_service.datasets.dataset import DatasetFile
from textcat_service.models.catalog import Facts
from textcat_service.models.pool import StoredPool

_BUNDLE = 10_000_000  # bytes


@dataclass(frozen=True)
class Trainer:
    """All that a version is trained with, besides its labelled rows."""

    options: dict[str, Any]
    descriptions: Mapping[str, str | None]
    pool: StoredPool | None
    new_embeddings: Path
    """Where to write the pool's embeddings, if any had to be made."""

    def train(self, corpus: Corpus | ManyRows, **arguments: Any) -> Model:
        request = partial(Request.of, self.options, descriptions=self.descriptions, **arguments)
        if self.pool is None or isinstance(corpus, ManyRows):  # Those never have a pool.
            return train_on(corpus, request())
        with self.pool.open(self.new_embeddings) as file:
            notes = file.notes("unlabelled")
            corpus = replace(
                corpus,
                text_columns=corpus.text_columns or notes.get("text_columns", ()),
                warnings=[*corpus.warnings, *notes.get("warnings", ())],
            )
            return train_on(corpus, request(unlabelled=file.unlabelled_texts()))


def fit(source: Path, trainer: Trainer, destination: Path, progress: Progress) -> Facts:
    with DatasetFile(source) as file:
        model = trainer.train(
            _streamed(file, trainer) or file.corpus("representative"),
            validation=file.corpus("validation") if "validation" in file.roles else None,
            label_map=file.label_map,
            progress=progress,
        )
    model.save(destination)
    return Facts.of(model, destination.stat().st_size)


def _streamed(file: DatasetFile, trainer: Trainer) -> ManyRows | None:
    """Return a large upload's rows without reading them all, if it can be trained on so."""
    rows, characters = file.count("representative"), file.characters("representative")
    if not are_many(rows, characters):
        return None
    bundles = file.bundles("representative", max(1, _BUNDLE * rows // (characters + 100 * rows)))
    first, options = next(bundles), Options.parse(trainer.options)
    if obstacle_in(first, options, pool=bool(trainer.descriptions or trainer.pool)):
        return None
    source = (Bundle(corpus, len(corpus) / rows) for corpus in chain([first], bundles))
    return ManyRows.here(first, [source], options)
