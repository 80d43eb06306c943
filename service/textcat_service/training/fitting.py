"""The part of a training job that runs in the child process, kept apart to import little."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import textcat
from textcat import Corpus, Model
from textcat.hosting import Progress
from textcat_service.datasets.dataset import Dataset
from textcat_service.models.catalog import Facts
from textcat_service.models.pool import StoredPool


@dataclass(frozen=True)
class Trainer:
    """All that a version is trained with, besides its labelled rows."""

    options: dict[str, Any]
    descriptions: Mapping[str, str | None]
    pool: StoredPool | None
    new_embeddings: Path
    """Where to write the pool's embeddings, if any had to be made."""

    def train(self, corpus: Corpus, **arguments: Any) -> Model:
        arguments |= {"descriptions": self.descriptions, **self.options}
        if self.pool is None:
            return textcat.train(corpus, **arguments)
        with self.pool.open(self.new_embeddings) as file:
            notes = file.notes("unlabelled")
            corpus = replace(
                corpus,
                text_columns=corpus.text_columns or notes.get("text_columns", ()),
                warnings=[*corpus.warnings, *notes.get("warnings", ())],
            )
            return textcat.train(corpus, unlabelled=file.unlabelled_texts(), **arguments)


def fit(source: Path, trainer: Trainer, destination: Path, progress: Progress) -> Facts:
    dataset = Dataset.read(source)
    model = trainer.train(
        dataset.corpus,
        validation=dataset.validation,
        label_map=dataset.label_map,
        progress=progress,
    )
    model.save(destination)
    return Facts.of(model, destination.stat().st_size)
