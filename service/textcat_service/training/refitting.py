"""The part of a retraining that runs in the child process: the fit, and whether to promote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

import textcat
from textcat import Corpus, DataError
from textcat.hosting import (
    Label,
    Options,
    Progress,
    VersionComparison,
    compare_versions,
    listed,
    listing,
    take,
    unused_label_map_warnings,
)
from textcat_service.database.connection import Database
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import Example, Role, StoredExamples
from textcat_service.models.recipe import Recipe
from textcat_service.models.stored import StoredModel
from textcat_service.training.dataset import Dataset
from textcat_service.training.labelling import corpus_of, labels_in, of_one_type


@dataclass(frozen=True)
class Promotion:
    advised: bool
    reason: str
    comparison: VersionComparison | None = None

    @classmethod
    def unopposed(cls) -> Self:
        return cls(True, "No version was active.")

    @classmethod
    def of(cls, comparison: VersionComparison | None, active: int, *, measured: bool) -> Self:
        if comparison is None and not measured:
            return cls(True, f"Version {active} has no report, so there is nothing to compare.")
        if comparison is None:
            return cls(
                False,
                f"No row was held out from both this version and version {active}, so they cannot "
                "be compared. Retrain with validation rows, or promote it yourself.",
            )
        verdict = "Worse" if comparison.is_worse else "Not worse"
        reason = (
            f"{verdict} than version {active}: {comparison.new_accuracy:.1%} right against "
            f"{comparison.old_accuracy:.1%} on {comparison.rows:,} rows held out from both, where "
            f"a drop of {100 * comparison.noise:.1f} points is allowed for noise."
        )
        return cls(not comparison.is_worse, reason, comparison)


@dataclass(frozen=True)
class Plan:
    database: Database
    name: str
    request: Path
    """A dataset with the request's validation rows and `label_map`."""
    recipe: Recipe
    """The active version's recipe."""
    options: dict[str, Any]
    labels: Sequence[Label]
    multi_label: bool
    active: StoredModel | None


def refit(plan: Plan, destination: Path, progress: Progress) -> tuple[Facts, Promotion]:
    request = Dataset.read(plan.request)
    label_map = request.label_map or {}
    (upload, corrections, validation), notes = _gather(plan, request)
    if not upload:
        raise DataError("No example is left to train on. Post some, or retire fewer labels.")
    model = textcat.train(
        upload,
        corrections=corrections or None,
        validation=validation
        if validation and Options.parse(plan.options).training.calibrate
        else None,
        progress=progress,
        **plan.options,
    )
    model.save(destination)
    facts = Facts.of(model, destination.stat().st_size)
    facts.warnings += notes
    if plan.active is None:
        return facts, Promotion.unopposed()
    old = plan.active.load()
    comparison = compare_versions(old, model, validation or None, label_map)
    return facts, Promotion.of(comparison, plan.active.version, measured=old.report is not None)


def _gather(plan: Plan, request: Dataset) -> tuple[list[Corpus], list[str]]:
    """The upload, the corrections and the validation rows, relabelled, and any warnings."""
    recipe, label_map = plan.recipe.with_renaming(request.label_map), request.label_map or {}
    with plan.database.reading() as connection:
        stored = list(StoredExamples(connection, plan.name).read())
    examples = {role: [each for each in stored if each.role == role] for role in get_args(Role)}
    if request.validation is not None:
        new = request.validation_to_store()
        examples["validation"] = [
            Example(0, id, "validation", text, label, plan.recipe.renamed_in)  # type: ignore[arg-type]
            for id, text, label in zip(new.ids or (), new.texts, new.labels, strict=True)
        ]
    corpora = [corpus_of(each, recipe, plan.multi_label) for each in examples.values()]
    present = labels_in(corpus_of(stored, plan.recipe, plan.multi_label))
    notes = list(unused_label_map_warnings(label_map, present, "example"))
    upload, corrections, validation = of_one_type(corpora, [*plan.labels, *label_map.values()])

    held_back = set(validation.texts)
    apart = [row for row, text in enumerate(corrections.texts) if text not in held_back]
    if leaks := len(corrections) - len(apart):
        notes.append(f"Corrections left out because they repeat a validation text: {leaks:,}.")
    corrections = take(corrections, apart)
    if not upload:
        upload, corrections = corrections, upload
        if not held_back:
            notes.append(
                "The model has only posted examples, so the report is measured on them. If they "
                "are mostly hard cases it errs low: retrain with validation rows."
            )
    if unlearnt := labels_in(validation) - labels_in(upload) - labels_in(corrections):
        rows = enumerate(map(listed, validation.labels))
        validation = take(validation, [row for row, labels in rows if unlearnt.isdisjoint(labels)])
        notes.append(
            "Validation rows were left out because no training row has their labels: "
            f"{listing(sorted(unlearnt))}."
        )
    return [upload, corrections, validation], notes
