"""A model's last stage: which of the ranked labels to accept, if any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from textcat.corpus import Label
from textcat.errors import OptionError
from textcat.outcomes import Outcomes
from textcat.storage.part import Part, require_known
from textcat.wording import listing

if TYPE_CHECKING:
    from textcat.options.common import DecisionOptions

UNREACHABLE = 2.0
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
        # Halfway to the next, since on clean data the two lie far apart.
        threshold = float(np.append(thresholds, 0)[best : best + 2].mean())
        return cls([threshold] * labels, depth, keeps_best)

    def under(
        self, options: "DecisionOptions", labels: Sequence[Label], outcomes: Outcomes | None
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
            return rule.at(UNREACHABLE if found is None else found, labels)
        return rule.at(options.min_confidence, labels) if options.min_confidence else rule

    def at(self, confidence: float | Mapping[str, float], labels: Sequence[Label]) -> "Decision":
        """With fixed thresholds. Labels that a mapping leaves out keep theirs."""
        if not isinstance(confidence, Mapping):
            return Decision([confidence] * len(labels), self.depth)
        names = list(map(str, labels))
        if strangers := confidence.keys() - names:
            raise OptionError(
                f"min_confidence names {listing(sorted(strangers))}, "
                f"but the labels are {listing(labels)}."
            )
        return Decision(list(map(confidence.get, names, self.thresholds)), self.depth)

    def accept(self, labels: list[int], probabilities: list[float]) -> list[int]:
        """`labels` are one text's, best first."""
        if self.depth == 1:
            passes = self.keeps_best or probabilities[0] >= self.thresholds[labels[0]]
            return labels[:1] if passes else []
        return [
            label
            for place, label in enumerate(labels[: self.depth])
            if probabilities[place] >= self.thresholds[label] or (self.keeps_best and place == 0)
        ]

    def to_part(self) -> Part:
        settings = {"depth": self.depth, "keeps_best": self.keeps_best}
        return Part("thresholds", settings, {"thresholds": np.array(self.thresholds, np.float64)})

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Decision":
        require_known(part.kind == "thresholds", "a kind of decision rule")
        thresholds = part.array("thresholds", np.float64, labels).tolist()
        return cls(thresholds, part.integer("depth", 1, labels), part.setting("keeps_best", bool))
