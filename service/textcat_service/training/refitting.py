"""The part of a retraining that runs in the child process: the fit, and whether to promote it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

from textcat import Corpus, DataError, Model, OptionError
from textcat.hosting import (
    DecisionOptions,
    Label,
    Options,
    Progress,
    RowId,
    VersionComparison,
    compare_held_out,
    compare_on,
    is_among_training_texts,
    listed,
    listing,
    take,
)
from textcat_service.datasets.dataset import Dataset, DatasetFile
from textcat_service.datasets.naming import Identities, Naming
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import Example, ExampleSource, Role, count_examples
from textcat_service.models.stored import StoredModel
from textcat_service.training.as_corpus import corpus_of, labels_in, of_one_type
from textcat_service.training.fitting import Trainer

_FEWEST_FRESH_ROWS = 20
_FRESH_ROWS = "rows posted since, judged by a model that is like this one but lacks them"


@dataclass(frozen=True)
class Promotion:
    advised: bool
    reason: str
    comparison: VersionComparison | None = None

    @classmethod
    def unopposed(cls) -> Self:
        return cls(True, "No version was active.")

    @classmethod
    def of(
        cls, comparison: VersionComparison | None, rows: str, active: int, *, measured: bool
    ) -> Self:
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
            f"{comparison.old_accuracy:.1%} on {comparison.rows:,} {rows}, where "
            f"a drop of {100 * comparison.noise:.1f} points is allowed for noise."
        )
        return cls(not comparison.is_worse, " ".join([reason, *comparison.regressions]), comparison)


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
    trainer: Trainer
    labels: Sequence[Label]
    multi_label: bool
    fields: Sequence[str]
    active: StoredModel | None
    active_since: float
    """When that version was made."""


class _Rows(NamedTuple):
    representative: Corpus
    corrections: Corpus
    validation: Corpus
    recent: set[RowId]
    """The ids of the representative rows that were posted since the active version was made."""


def refit(plan: Plan, destination: Path, progress: Progress) -> tuple[Facts, Promotion]:
    request = Dataset.read(plan.request)
    label_map = request.label_map or {}
    rows, notes = _gather(plan, request)
    upload, corrections, validation, _ = rows
    if not (upload or plan.trainer.descriptions):
        raise DataError("No example is left to train on. Post some, or retire fewer labels.")
    calibrates = Options.parse(plan.trainer.options).training.calibrate
    model = plan.trainer.train(
        upload,
        corrections=corrections or None,
        validation=validation if validation and calibrates else None,
        progress=progress,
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
    found = list(
        _comparisons(_deciding_like(model, old, label_map), model, rows, plan, label_map, progress)
    )
    comparison, what = max(found, key=lambda each: each[0].is_worse, default=(None, ""))
    return facts, Promotion.of(
        comparison, what, plan.active.version, measured=old.report is not None
    )


def _deciding_like(new: Model, old: Model, label_map: Mapping[str, Label | None]) -> Model:
    """Return `old` with the decision options of `new`. To change those on purpose is no fault."""
    wanted = {name: new.options[name] for name in DecisionOptions.model_fields}
    if label_map or all(old.options.get(name) == wanted[name] for name in wanted):
        return old
    # It may lack a label that they name, or probabilities.
    with suppress(OptionError):
        return old.with_options(**wanted | {"min_confidence": wanted["min_confidence"] or None})
    return old


def _comparisons(
    old: Model,
    new: Model,
    rows: _Rows,
    plan: Plan,
    label_map: Mapping[str, Label | None],
    progress: Progress,
) -> Iterator[tuple[VersionComparison, str]]:
    """Yield a comparison for each kind of row that can judge both, the most telling first.

    Each comes with a phrase for its rows.
    """
    if rows.validation:
        yield compare_on(old, new, rows.validation, label_map), "validation rows"
        return
    corpus = rows.representative
    recent = [at for at, id in enumerate(corpus.ids or ()) if id in rows.recent]
    were_seen = is_among_training_texts(old, take(corpus, recent))
    fresh = [at for at, was_seen in zip(recent, were_seen, strict=True) if not was_seen]
    if _FEWEST_FRESH_ROWS <= len(fresh) < len(corpus):
        # The new version has learnt these rows, so one that is trained without them stands in.
        with suppress(DataError, OptionError):
            stand_in = plan.trainer.train(
                take(corpus, sorted({*range(len(corpus))}.difference(fresh))),
                corrections=rows.corrections or None,
                progress=lambda _stage, _done: progress("Comparing", 1.0),
            )
            yield compare_on(old, stand_in, take(corpus, fresh), label_map), _FRESH_ROWS
    for comparison in compare_held_out(old, new, corpus, label_map):
        yield comparison, "rows held out from both"


def _gather(plan: Plan, request: Dataset) -> tuple[_Rows, list[str]]:
    """The upload, the corrections and the validation rows, relabelled, and any warnings."""
    recent: set[RowId] = set()

    def noting_recent(examples: Iterator[Example]) -> Iterator[Example]:
        for each in examples:
            if each.role == "representative" and (each.posted_at or 0) > plan.active_since:
                recent.add(each.id)
            yield each

    with plan.examples.open(plan.naming) as stored:
        fields = stored.notes_on_upload().get("field_names", plan.fields)
        corpora = [
            corpus_of(noting_recent(stored.read(role)), plan.multi_label, fields)
            for role in get_args(Role)
        ]
        corpora[0] = _with_columns_of_upload(corpora[0], stored.notes_on_upload())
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
                    row.number,
                    row.id,
                    "validation",
                    row.text,
                    label_of(row.label),
                    row.text_digest,
                    row.extras,
                )
                for row in file.rows("validation")
            )
            corpora[-1] = corpus_of(rows, plan.multi_label, fields)
    label_map = request.label_map or {}
    upload, corrections, validation = of_one_type(corpora, [*plan.labels, *label_map.values()])

    held_back = set(validation.texts) - {""}
    apart = [row for row, text in enumerate(corrections.texts) if text not in held_back]
    if leaks := len(corrections) - len(apart):
        notes.append(f"Corrections left out because they repeat a validation text: {leaks:,}.")
    corrections = take(corrections, apart)
    # Beside descriptions, the corrections are what was suggested, and no measure at all.
    if not (upload or plan.trainer.descriptions):
        upload, corrections = _with_columns_of_upload(corrections, {}), upload
        if not validation:
            notes.append(
                "The model has only posted examples, so the report is measured on them. If they "
                "are mostly hard cases it errs low: retrain with validation rows."
            )
    unlearnt = labels_in(validation) - labels_in(upload) - labels_in(corrections)
    if unlearnt := {label for label in unlearnt if str(label) not in plan.trainer.descriptions}:
        lists = enumerate(map(listed, validation.labels))
        validation = take(validation, [row for row, labels in lists if unlearnt.isdisjoint(labels)])
        notes.append(
            "Validation rows were left out because no training row has their labels: "
            f"{listing(sorted(unlearnt))}."
        )
    notes += _advice_on_later_rows(upload, corrections)
    return _Rows(upload, corrections, validation, recent), notes


def _with_columns_of_upload(corpus: Corpus, notes: Mapping[str, Any]) -> Corpus:
    """Return the corpus with the names of the upload's columns.

    Times that only posted rows have count as guessed, so that too few cannot fail a retraining.
    Groups count only if the upload named them, or most rows have one.
    """
    is_grouped = notes.get("group_column") or 2 * sum(map(bool, corpus.groups or ())) > len(corpus)
    return replace(
        corpus,
        text_columns=notes.get("text_columns", ()),
        label_columns=notes.get("label_columns", ()) if notes.get("hierarchy") else (),
        hierarchy=notes.get("hierarchy"),
        time_column=notes.get("time_column"),
        group_column=notes.get("group_column"),
        time_is_guessed=notes.get("time_is_guessed", True),
        groups=corpus.groups if is_grouped else None,
    )


def _advice_on_later_rows(representative: Corpus, corrections: Corpus) -> Iterator[str]:
    if last := max(filter(None, representative.times or ()), default=None):
        later = sum(time > last for time in filter(None, corrections.times or ()))
        if later >= _FEWEST_FRESH_ROWS:
            yield (
                f"{later:,} corrections are later than every row that is measured on. To see what "
                "they gain, post all the rows of a later period with the role representative."
            )
