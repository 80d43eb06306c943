"""The analyses that run in a child process, kept apart so that it imports little."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import textcat
from textcat import Report
from textcat.hosting import (
    InputFile,
    Minimums,
    Progress,
    UncertainTexts,
    evaluate_rows,
    least_certain,
    score_file,
)
from textcat_service.datasets.dataset import Dataset
from textcat_service.models.stored import StoredModel
from textcat_service.unicode import sendable


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    """A report on a request's documents. Shares are 0 to 1."""

    version: int
    warnings: list[str]


@dataclass(frozen=True)
class Uncertain(UncertainTexts):
    """The texts that a version is least sure of, the least certain first."""

    version: int


def audit(source: Path, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    corpus = Dataset.read(source).corpus
    return textcat.audit(corpus, progress=progress, **parameters["options"]).to_dict()


def compare(source: Path, parameters: dict[str, Any], progress: Progress) -> dict[str, Any]:
    arguments = parameters["options"] | parameters["comparing"]
    return textcat.compare(Dataset.read(source).corpus, progress=progress, **arguments).to_dict()


def evaluate(
    model: StoredModel,
    against: StoredModel | None,
    renamed: dict[str, Any],
    minimums: dict[str, Any],
    source: Path,
    _progress: Progress,
) -> Evaluation:
    old, corpus = against.load() if against else None, Dataset.read(source).corpus
    examples, _, report = evaluate_rows(
        model.load(), corpus, old, Minimums.parse(minimums), renamed
    )
    if (gate := report.gate) and (comparison := gate.comparison):
        changed = [replace(each, text=sendable(each.text)) for each in comparison.changed]
        report = replace(
            report, gate=replace(gate, comparison=replace(comparison, changed=changed))
        )
    return Evaluation(
        **vars(report), version=model.version, warnings=sendable([*examples.warnings])
    )


def find_uncertain(
    model: StoredModel, file: InputFile, limit: int, text: list[str], _progress: Progress
) -> Uncertain:
    return Uncertain(**vars(least_certain(model.load(), file, limit, text)), version=model.version)


def score(
    model: StoredModel, source: Path, arguments: dict[str, Any], output: Path, progress: Progress
) -> dict[str, Any]:
    return score_file(model.load(), source, output, progress=progress, **arguments).to_dict()
