"""The part of a training job that runs in the child process, kept apart to import little."""

from pathlib import Path
from typing import Any

import textcat
from textcat.hosting import Progress
from textcat_service.datasets.dataset import Dataset
from textcat_service.models.catalog import Facts


def fit(source: Path, options: dict[str, Any], destination: Path, progress: Progress) -> Facts:
    dataset = Dataset.read(source)
    model = textcat.train(
        dataset.corpus,
        validation=dataset.validation,
        label_map=dataset.label_map,
        progress=progress,
        **options,
    )
    model.save(destination)
    return Facts.of(model, destination.stat().st_size)
