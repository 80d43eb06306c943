"""The part of a retraining that runs in the child process."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import textcat
from textcat.data.labels import Label
from textcat.display.wording import listing
from textcat.errors import DataError
from textcat.evaluation.version_comparison import compare_versions
from textcat.options.resolved import Options
from textcat_service.child import Progress
from textcat_service.database.connection import Database
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import StoredExamples
from textcat_service.models.recipe import Labelling, Recipe
from textcat_service.models.stored import StoredModel
from textcat_service.training.dataset import Dataset
from textcat_service.training.labelling import Row, corpus_of_rows, listed, of_one_type, shaped
from textcat_service.training.promotion import Promotion


@dataclass(frozen=True)
class Plan:
    database: Database
    name: str
    request: Path
    """A dataset with the request's validation rows and `label_map`."""
    recipe: Recipe
    """The active version's."""
    options: dict[str, Any]
    labels: Sequence[Label]
    multi_label: bool
    active: StoredModel | None


def refit(plan: Plan, destination: Path, progress: Progress) -> tuple[Facts, Promotion]:
    request = Dataset.read(plan.request)
    label_map = request.label_map or {}
    rows, notes = _gather(plan, request)
    validation = corpus_of_rows(rows["validation"])
    upload = corpus_of_rows(rows["representative"])
    if upload is None:
        raise DataError("No example is left to train on. Post some, or retire fewer labels.")
    model = textcat.train(
        upload,
        corrections=corpus_of_rows(rows["correction"]),
        validation=validation if Options.parse(plan.options).training.calibrate else None,
        progress=progress,
        **plan.options,
    )
    model.save(destination)
    facts = Facts.of(model, destination.stat().st_size)
    facts.warnings += notes
    if plan.active is None:
        return facts, Promotion.unopposed()
    old = plan.active.load()
    succession = compare_versions(old, model, validation, label_map)
    return facts, Promotion.of(succession, plan.active.version, measured=old.report is not None)


def _gather(plan: Plan, request: Dataset) -> tuple[dict[str, list[Row]], list[str]]:
    """The rows of each role, under their new labels, and warnings about those left out."""
    recipe = plan.recipe.with_renaming(request.label_map)
    with plan.database.reading() as connection:
        stored = list(StoredExamples(connection, plan.name).read())
    given = [
        (each.role, each.id, each.text, each.label, each.renamed_in)
        for each in stored
        if each.role != "validation" or request.validation is None
    ]
    given += [("validation", *row, plan.recipe.renamed_in) for row in request.validation_rows()]
    rows: dict[str, list[Row]] = {"representative": [], "correction": [], "validation": []}
    for role, id, text, label, renamed_in in given:
        if (name := shaped(recipe.follow(label, renamed_in), plan.multi_label)) is not None:
            rows[role].append((id, text, name))
    notes = _unused_changes(request.label_map or {}, (e.label_under(plan.recipe) for e in stored))
    rows = of_one_type(rows, [*plan.labels, *(request.label_map or {}).values()])
    return rows, notes + _keep_apart(rows)


def _keep_apart(rows: dict[str, list[Row]]) -> list[str]:
    """Take out the rows that would spoil the measurement, and say which."""
    notes = []
    held_back = {text for _, text, _ in rows["validation"]}
    corrections = [row for row in rows["correction"] if row[1] not in held_back]
    if leaks := len(rows["correction"]) - len(corrections):
        notes.append(f"Corrections left out because they repeat a validation text: {leaks:,}.")
    rows["correction"] = corrections
    if not rows["representative"]:
        rows["representative"], rows["correction"] = corrections, []
        if not held_back:
            notes.append(
                "The model has only posted examples, so the report is measured on them. If they "
                "are mostly hard cases it errs low: retrain with validation rows."
            )
    learnt = {one for row in rows["representative"] + rows["correction"] for one in listed(row[2])}
    if strangers := {one for row in rows["validation"] for one in listed(row[2])} - learnt:
        rows["validation"] = [row for row in rows["validation"] if learnt >= {*listed(row[2])}]
        notes.append(
            "Validation rows were left out because no training row has their labels: "
            f"{listing(sorted(strangers))}."
        )
    return notes


def _unused_changes(
    label_map: Mapping[str, object], labels: Iterable[Labelling | None]
) -> list[str]:
    present = {str(one) for label in labels if label is not None for one in listed(label)}
    unused = sorted(label_map.keys() - present)
    return [f"label_map names labels that no example has: {listing(unused)}."] if unused else []
