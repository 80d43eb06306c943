"""The part of a retraining that runs in the child process: the fit, and whether to promote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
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
)
from textcat_service.datasets.dataset import Dataset, DatasetFile
from textcat_service.datasets.naming import Identities, Naming
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import Example, ExampleSource, Role, count_examples
from textcat_service.models.stored import StoredModel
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
    examples: ExampleSource
    request: Path
    """A dataset with the request's validation rows and `label_map`."""
    naming: Naming
    """The new version's."""
    apart: set[str]
    """The labels that it keeps apart, but some examples have merged."""
    validation_identities: Identities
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
    calibrates = Options.parse(plan.options).training.calibrate
    model = textcat.train(
        upload,
        corrections=corrections or None,
        validation=validation if validation and calibrates else None,
        progress=progress,
        **plan.options,
    )
    model.save(destination)
    facts = Facts.of(model, destination.stat().st_size)
    facts.warnings += notes
    if plan.active is None:
        return facts, Promotion.unopposed()
    # The comparison would not show their loss, since it has no rows with these labels either.
    if lost := (plan.apart & set(map(str, plan.labels))) - set(map(str, model.labels)):
        reason = (
            f"This version lacks {listing(sorted(lost))}, whose examples were stored under a "
            "merged name. Merge those labels again, or upload examples that have them apart."
        )
        return facts, Promotion(False, reason)
    old = plan.active.load()
    comparison = compare_versions(old, model, validation or None, label_map)
    return facts, Promotion.of(comparison, plan.active.version, measured=old.report is not None)


def _gather(plan: Plan, request: Dataset) -> tuple[list[Corpus], list[str]]:
    """The upload, the corrections and the validation rows, relabelled, and any warnings."""
    with plan.examples.open(plan.naming) as stored:
        corpora = [corpus_of(stored.read(role), plan.multi_label) for role in get_args(Role)]
        unnamed = sum(count_examples(stored.connection, stored.name).values()) - sum(
            map(len, corpora)
        )
    notes = []
    if unnamed:
        notes.append(
            f"Examples left out because their labels are retired or have no name here: {unnamed:,}."
        )
    if request.validation is not None:
        with DatasetFile(plan.request) as file:
            label_of = partial(plan.naming.label_of, identities=plan.validation_identities)
            rows = (
                Example(
                    row.number, row.id, "validation", row.text, label_of(row.label), row.text_digest
                )
                for row in file.rows("validation")
            )
            corpora[-1] = corpus_of(rows, plan.multi_label)
    label_map = request.label_map or {}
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
        lists = enumerate(map(listed, validation.labels))
        validation = take(validation, [row for row, labels in lists if unlearnt.isdisjoint(labels)])
        notes.append(
            "Validation rows were left out because no training row has their labels: "
            f"{listing(sorted(unlearnt))}."
        )
    return [upload, corrections, validation], notes
