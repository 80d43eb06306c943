"""Everything that a model consists of, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.data.labels import LabelSet
from textcat.errors import OptionError
from textcat.features.cleaning.cleaner import Cleaner
from textcat.metrics.figures import build_report
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import Report
from textcat.model.decision import Decision
from textcat.runtime.arrays import Array
from textcat.scoring.scorer import Scorer, load_scorer
from textcat.storage.part import Part, require, require_known

if TYPE_CHECKING:
    from textcat.options.common import DecisionOptions

_REQUIRED = {"model", "featurizer", "predictor", "calibrator", "default_decision", "decision"}
_OPTIONAL = {"cleaner", "encoder", "outcomes"}
_VERSIONS = {"encoder": (1, 2)}  # every other stage has only version 1


@dataclass(frozen=True)
class Stages:
    labels: LabelSet
    cleaner: Cleaner | None
    """None in a model from 0.1.0, which takes every text as it is."""
    scorer: Scorer
    """The featurizer and the predictor."""
    calibrator: Calibrator
    default_decision: Decision
    """The rule without any decision options, from which `decision` is made."""
    decision: Decision
    outcomes: Outcomes | None
    options: Mapping[str, Any]
    label_counts: Sequence[int]
    """How many training texts had each label."""
    text_columns: Sequence[str]
    training_warnings: Sequence[str]
    diagnostics: Mapping[str, Any]

    @property
    def warnings(self) -> list[str]:
        """The warnings of reading and training, then any about the current decision options."""
        if not self.decision.is_unreachable:
            return list(self.training_warnings)
        return [
            *self.training_warnings,
            f"No threshold reaches target_precision {self.options.get('target_precision')} on "
            "held-out rows, so the model always abstains. Lower it, or train on more texts.",
        ]

    def cleaned(self, texts: Sequence[str]) -> Sequence[str]:
        return self.cleaner.clean_all(texts) if self.cleaner else texts

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Clean the texts, and return their scores and shares of unknown words."""
        return self.scorer.scores(self.cleaned(texts))

    def with_decision(self, options: "DecisionOptions") -> "Stages":
        if options.min_confidence or options.target_precision:
            self.require_probabilities()
        if options.max_labels and not self.labels.multi_label:
            raise OptionError("max_labels is for texts with lists of labels. These have one each.")
        decision = self.default_decision.with_options(options, self.labels, self.outcomes)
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
        return replace(self.default_decision, depth=self.decision.depth)

    def guessed(self, outcomes: Outcomes) -> Array:
        """rows × depth: whether each ranked label of each row is part of its best guess."""
        if self.labels.multi_label:
            return self.guessing_rule().accepted(outcomes)
        return np.ones(outcomes.labels.shape, bool)

    def report_on(self, outcomes: Outcomes, labels: LabelSet) -> Report:
        """Return the report on `outcomes`.

        `labels` are the model's, then any that only the rows have.
        """
        guessed, answered = self.guessed(outcomes), self.decision.accepted(outcomes)
        depth, calibrated = self.decision.depth, self.calibrator.has_probabilities
        return build_report(outcomes, labels, guessed, answered, depth, calibrated)

    def require_probabilities(self) -> None:
        if not self.calibrator.has_probabilities:
            raise OptionError(
                "This model has scores but no probabilities, because it was trained with "
                "calibrate=False. Train it with calibrate on, or use decision_function."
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
            "encoder": self.scorer.embedder,
            "outcomes": self.outcomes,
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
        width, counts = len(labels), facts.list_of("label_counts", int)
        require(2 <= len(labels.numbers) == width == len(counts), "its labels are unsound")
        options = facts.setting("options", dict)
        require(isinstance(options.get("method"), str), "it names no method")
        decision = Decision.from_part(parts["decision"], width)
        stored_warnings = facts.list_of("warnings", str)
        return cls(
            labels,
            Cleaner.from_part(parts["cleaner"]) if "cleaner" in parts else None,
            load_scorer(parts, labels),
            Calibrator.from_part(parts["calibrator"]),
            Decision.from_part(parts["default_decision"], width),
            decision,
            Outcomes.from_part(parts["outcomes"], width) if "outcomes" in parts else None,
            options,
            counts,
            facts.list_of("text_columns", str),
            stored_warnings[:-1] if decision.is_unreachable else stored_warnings,
            facts.setting("diagnostics", dict),
        )
