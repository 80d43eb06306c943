"""A model's last stage: which of the ranked labels to accept, if any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from textcat.data.labels import LabelSet
from textcat.display.wording import listing
from textcat.errors import OptionError
from textcat.metrics.outcomes import Outcomes
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require_known

if TYPE_CHECKING:
    from textcat.options.common import DecisionOptions

_UNREACHABLE = 2.0
"""The threshold of a precision that held-out rows do not support."""


@dataclass(frozen=True)
class Decision:
    thresholds: Sequence[float]
    """The probability that each label needs."""
    depth: int = 1
    """How many of the best labels can be accepted."""
    keeps_best: bool = False
    """Whether the best label is accepted whatever its probability."""

    @classmethod
    def for_best_f1(cls, outcomes: Outcomes, labels: int, keeps_best: bool) -> "Decision":
        """The multi-label rule with the highest micro-F1. One threshold beats one per label."""
        depth, truths = outcomes.labels.shape[1], len(outcomes.true_labels)
        probabilities = outcomes.probabilities.copy()
        if keeps_best:
            probabilities[:, 0] = 1
        thresholds, passed, right = replace(outcomes, probabilities=probabilities).precision_curve()
        best = int(np.argmax(right / (passed + truths)))
        # Halfway to the next threshold, since on clean data the two lie far apart.
        threshold = float(np.append(thresholds, 0)[best : best + 2].mean())
        return cls([threshold] * labels, depth, keeps_best)

    @property
    def is_unreachable(self) -> bool:
        """Whether no threshold reached the target precision, so that the model always abstains."""
        return self.thresholds[0] == _UNREACHABLE

    def with_options(
        self, options: "DecisionOptions", labels: LabelSet, outcomes: Outcomes | None
    ) -> "Decision":
        """This default rule, changed as the options ask."""
        rule = replace(self, depth=min(self.depth, options.max_labels or self.depth))
        if options.target_precision:
            if outcomes is None:
                raise OptionError(
                    "target_precision needs held-out rows, and this model has none. "
                    "Train with calibrate on and more texts, or set min_confidence."
                )
            found = outcomes.threshold_for(options.target_precision, rule.depth)
            return rule.with_thresholds(_UNREACHABLE if found is None else found, labels)
        return (
            rule.with_thresholds(options.min_confidence, labels) if options.min_confidence else rule
        )

    def with_thresholds(
        self, confidence: float | Mapping[str, float], labels: LabelSet
    ) -> "Decision":
        """Return this rule with fixed thresholds. Labels that a mapping leaves out keep theirs."""
        if not isinstance(confidence, Mapping):
            return Decision([confidence] * len(labels), self.depth)
        names = labels.numbers
        if unknown_labels := confidence.keys() - names.keys():
            raise OptionError(
                f"min_confidence names {listing(sorted(unknown_labels))}, "
                f"but the labels are {listing(labels)}."
            )
        return Decision(list(map(confidence.get, names, self.thresholds)), self.depth)

    def accept(self, labels: list[int], probabilities: list[float]) -> list[int]:
        """Those of one text's ranked `labels`, which come best first, that the rule accepts."""
        if self.depth == 1:
            passes = self.keeps_best or probabilities[0] >= self.thresholds[labels[0]]
            return labels[:1] if passes else []
        return [
            label
            for place, label in enumerate(labels[: self.depth])
            if probabilities[place] >= self.thresholds[label] or (self.keeps_best and place == 0)
        ]

    def accepted(self, outcomes: Outcomes) -> Array:
        """rows × depth: whether the rule accepts each ranked label of each row."""
        accepted = np.zeros(outcomes.labels.shape, bool)
        rows = zip(outcomes.labels.tolist(), outcomes.probabilities.tolist(), strict=True)
        for row, (labels, probabilities) in enumerate(rows):
            for label in self.accept(labels, probabilities):
                accepted[row, labels.index(label)] = True
        accepted[~outcomes.answerable] = False
        return accepted

    def to_part(self) -> Part:
        settings = {"depth": self.depth, "keeps_best": self.keeps_best}
        return Part("thresholds", settings, {"thresholds": np.array(self.thresholds, np.float64)})

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Decision":
        require_known(part.kind == "thresholds", "a kind of decision rule")
        thresholds = part.array("thresholds", np.float64, labels).tolist()
        return cls(thresholds, part.integer("depth", 1, labels), part.setting("keeps_best", bool))
