"""Everything that a model consists of, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from textcat.calibration.calibrator import Calibrator, Ranking
from textcat.calibration.recurring import RecurringTexts
from textcat.data.fields import Columns
from textcat.data.labels import LabelSet
from textcat.data.precedent import Precedent
from textcat.data.scores import Scores
from textcat.errors import OptionError
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.terms.fingerprints import templates
from textcat.metrics.figures import Decided, build_report
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import Report
from textcat.model.decision import UNREACHABLE, Decision
from textcat.model.training_sample import TrainingSample
from textcat.model.tuning import tuned
from textcat.runtime.arrays import Array
from textcat.scoring.scorer import Scorer, load_scorer
from textcat.storage.part import Part, require, require_known

if TYPE_CHECKING:
    from textcat.features.fields.vocabulary import FieldVocabulary
    from textcat.options.common import DecisionOptions
    from textcat.scoring.with_fields import FieldRows

_REQUIRED = {"model", "featurizer", "predictor", "calibrator", "default_decision", "decision"}
_OPTIONAL = {"cleaner", "encoder", "fields", "outcomes", "recurring", "training_sample"}
_NEVER_NOTHING = 1e-300  # so that labels too unlikely for a float can still be scaled up
_VERSIONS = {"encoder": (1, 2)}  # every other stage has only version 1


@dataclass(frozen=True)
class Stages:
    labels: LabelSet
    cleaner: Cleaner | None
    """None in a model from 0.1.0, which takes every text as it is."""
    fields: "FieldVocabulary | None"
    scorer: Scorer
    """The featurizer and the predictor."""
    calibrator: Calibrator
    recurring: RecurringTexts | None
    default_decision: Decision
    """The rule without any decision options, from which `decision` is made."""
    decision: Decision
    outcomes: Outcomes | None
    training_sample: TrainingSample | None
    options: Mapping[str, Any]
    label_counts: Sequence[int]
    """How many training texts had each label."""
    text_columns: Sequence[str]
    level_columns: Sequence[str]
    training_warnings: Sequence[str]
    diagnostics: Mapping[str, Any]

    @property
    def warnings(self) -> list[str]:
        """The warnings of reading and training, then any about the current decision options."""
        return [*self.training_warnings, *self.decision.warnings]

    @property
    def precedent(self) -> Precedent:
        return Precedent(
            self.text_columns, set(self.labels.numbers), self.field_names, self.level_columns
        )

    def cleaned(self, texts: Sequence[str]) -> Sequence[str]:
        return self.cleaner.clean_all(texts) if self.cleaner else texts

    @property
    def field_names(self) -> list[str]:
        return self.fields.names if self.fields else []

    def field_rows(self, columns: Columns | None, rows: int) -> "FieldRows | None":
        """Return the field terms of so many rows, or None if the model has no fields."""
        if self.fields is None:
            return None
        from textcat.scoring.with_fields import FieldRows

        return FieldRows(self.fields, self.fields.terms(columns or {}, rows))

    def scores(self, texts: Sequence[str], fields: "FieldRows | None") -> tuple[Scores, Array]:
        """Clean the texts, and return their scores and shares of unknown words."""
        return self.scorer.scores(self.cleaned(texts), fields)

    def probabilities(
        self, cleaned: Sequence[str], scores: Scores, unknown: Array, allowed: Array | None = None
    ) -> Scores:
        """Return one for each score. Labels not `allowed` get 0, and the rest are rescaled."""
        probabilities = self.calibrator.probabilities(scores.values, unknown)
        if self.recurring:
            places = self.find_recurring(cleaned)
            rows = places >= 0
            copies = self.recurring.copies(places[rows], scores.labels[rows])
            probabilities[rows] = self.recurring.earned(probabilities[rows], *copies)
        others = self.calibrator.of_each_other(probabilities)
        if allowed is not None:
            is_open = allowed[scores.labels]
            probabilities = (probabilities + _NEVER_NOTHING) * is_open
            if not self.labels.multi_label:
                total = probabilities.sum(axis=1) + others * (allowed.sum() - is_open.sum(axis=1))
                probabilities, others = probabilities / total[:, None], others / total
        return replace(scores, values=probabilities, others=others)

    def rank(
        self,
        cleaned: Sequence[str],
        fields: "FieldRows | None",
        depth: int,
        allowed: Array | None = None,
    ) -> tuple[Ranking, Array, Scores | None]:
        """Return the best of the `allowed` labels for cleaned texts, and their unknown shares.

        The third is the probabilities of all scored labels, which only a taxonomy's parents need.
        """
        scores, unknown = self.scorer.scores(cleaned, fields, allowed)
        is_uncalibrated = self.calibrator.kind == "none"
        if allowed is None and (is_uncalibrated or not (self.recurring or self.labels.separator)):
            return self.calibrator.rank(scores, unknown, depth), unknown, None
        if allowed is None:
            places = self.calibrator.rank(Scores(scores.values), unknown, depth).labels
        else:
            is_open = allowed[scores.labels]
            order = np.argsort(np.where(is_open, -scores.values, np.inf), axis=1, kind="stable")
            places = order[:, : is_open.sum(axis=1).min(initial=min(depth, allowed.sum()))]
        of_all = None if is_uncalibrated else self.probabilities(cleaned, scores, unknown, allowed)
        chances = (
            np.ones(places.shape)
            if of_all is None
            else np.take_along_axis(of_all.values, places, 1)
        )
        best = np.take_along_axis(scores.values, places, axis=1)
        return Ranking(scores.labels_at(places), best, chances), unknown, of_all

    def find_recurring(self, cleaned: Sequence[str]) -> Array:
        """Return each text's place among the recurring ones, or -1."""
        assert self.recurring is not None
        return self.recurring.find(templates(cleaned, self.scorer.featurizer.alphabet))

    def with_decision(self, options: "DecisionOptions") -> "Stages":
        if options.min_confidence or options.target_precision or options.costs:
            self.require_probabilities()
        if options.max_labels and not self.labels.multi_label:
            raise OptionError("max_labels is for texts with lists of labels. These have one each.")
        decision = tuned(self.default_decision, options, self.labels, self.outcomes)
        return replace(self, decision=decision, options={**self.options, **options.model_dump()})

    def with_encoder_among(self, names: Sequence[str] | None) -> "Stages":
        """Return these stages with the encoder, if any, opened from one of `names`.

        By default it is looked for where it was in training.
        """
        scorer = self.scorer
        if scorer.embedder is None:
            return self
        embedder, name = scorer.embedder.found_among(names)
        moved = {"encoder": name} if names else {}
        scorer = replace(scorer, embedder=embedder)  # type: ignore[type-var]
        return replace(self, scorer=scorer, options={**self.options, **moved})

    def guessing_rule(self) -> Decision:
        """The rule that never abstains for lack of confidence."""
        default = self.default_decision
        rule = replace(self.decision, thresholds=default.thresholds, keeps_best=default.keeps_best)
        return rule.with_fixed(rule.fixed)

    def decide(self, outcomes: Outcomes) -> Decided:
        outcomes, guessed, *_ = self.guessing_rule().decide(outcomes)
        guessed = guessed | (not self.labels.multi_label)  # even for a text with nothing known
        return self.decision.decide(outcomes, is_chosen=True)._replace(guessed=guessed)

    def report_on(self, outcomes: Outcomes, labels: LabelSet) -> Report:
        """Return the report on `outcomes`.

        `labels` are the model's, then any that only the rows have.
        """
        sizes = self.label_counts
        if not any(sizes):  # It has learnt from descriptions alone.
            sizes = np.bincount(outcomes.true_labels, minlength=1).tolist()
        depth, calibrated = self.decision.depth, self.calibrator.has_probabilities
        thresholded = self.decision.as_thresholded(outcomes)
        return build_report(outcomes, labels, self.decide, thresholded, sizes, depth, calibrated)

    def require_probabilities(self) -> None:
        if not self.calibrator.has_probabilities:
            raise OptionError(
                "This model has scores but no probabilities, because it was trained with "
                "calibrate=False or had no labelled rows to measure on. Train it with calibrate on "
                "and such rows. Until then, go by its scores."
            )

    def to_parts(self) -> dict[str, Part]:
        facts = {
            "labels": list(self.labels),
            "multi_label": self.labels.multi_label,
            "options": dict(self.options),
            "label_counts": list(self.label_counts),
            "text_columns": list(self.text_columns),
            "warnings": self.warnings,
            "diagnostics": dict(self.diagnostics),
        }
        if self.labels.separator:
            facts |= {"separator": self.labels.separator, "level_columns": list(self.level_columns)}
        parts = {
            "model": Part("classifier", facts),
            "featurizer": self.scorer.featurizer.to_part(),
            "predictor": self.scorer.predictor_part(),
            "calibrator": self.calibrator.to_part(),
            "default_decision": self.default_decision.to_part(),
            "decision": self.decision.to_part(),
        }
        optional = {
            "cleaner": self.cleaner,
            "fields": self.fields,
            "encoder": self.scorer.embedder,
            "recurring": self.recurring,
            "outcomes": self.outcomes,
            "training_sample": self.training_sample,
        }
        return parts | {name: stage.to_part() for name, stage in optional.items() if stage}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Part]) -> "Stages":
        require(parts.keys() >= _REQUIRED, "its stages are not those of a model")
        require_known(parts.keys() - _REQUIRED <= _OPTIONAL, "a stage")
        for name, part in parts.items():
            is_known = part.version in _VERSIONS.get(name, (1,))
            require_known(is_known, "a version of a stage")
        facts = parts["model"]
        require(facts.kind == "classifier", "it is not a classifier")
        labels = LabelSet(facts.names("labels"), facts.setting("multi_label", bool))
        levels, fields = [], None
        if "separator" in facts.settings:
            labels = replace(labels, separator=facts.setting("separator", str))
            require(labels.separator, "its separator of levels is empty")
            levels = facts.list_of("level_columns", str)
        if "fields" in parts:
            from textcat.features.fields.vocabulary import FieldVocabulary

            fields = FieldVocabulary.from_part(parts["fields"])
        width, counts = len(labels), facts.list_of("label_counts", int)
        require(2 <= len(labels.numbers) == width == len(counts), "its labels are unsound")
        options = facts.setting("options", dict)
        require(isinstance(options.get("method"), str), "it names no method")
        decision = Decision.from_part(parts["decision"], width)
        warnings = facts.list_of("warnings", str)
        if UNREACHABLE in decision.thresholds and not decision.warnings:  # as 0.1.0 stored it
            decision = replace(decision, warnings=warnings[-1:])
        recurring, sample = parts.get("recurring"), parts.get("training_sample")
        return cls(
            labels,
            Cleaner.from_part(parts["cleaner"]) if "cleaner" in parts else None,
            fields,
            load_scorer(parts, labels, fields),
            Calibrator.from_part(parts["calibrator"], width),
            RecurringTexts.from_part(recurring, width) if recurring else None,
            Decision.from_part(parts["default_decision"], width),
            decision,
            Outcomes.from_part(parts["outcomes"], labels) if "outcomes" in parts else None,
            TrainingSample.from_part(sample) if sample else None,
            options,
            counts,
            facts.list_of("text_columns", str),
            levels,
            warnings[: len(warnings) - len(decision.warnings)],
            facts.setting("diagnostics", dict),
        )
