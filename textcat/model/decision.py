"""A model's last stage: which of the ranked labels to give, if any. `tuning.py` fits it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textcat.data.labels import LabelSet
from textcat.metrics.figures import Decided
from textcat.metrics.outcomes import Outcomes
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require_known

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
    weights: Sequence[float] = ()
    """If any, a text's one label is the candidate with the highest probability × weight."""
    candidates: int = 1
    """How many of the best labels compete in that."""
    fixed: Mapping[int, float] = field(default_factory=dict)
    """The thresholds that `costs` and `target_recall` set, which a common one leaves alone."""
    warnings: Sequence[str] = ()

    def with_thresholds(
        self, confidence: float | Mapping[str, float], labels: LabelSet
    ) -> "Decision":
        """Return this rule with other thresholds. Labels that a mapping leaves out keep theirs."""
        if isinstance(confidence, Mapping):
            changes, others = labels.numbered(confidence, "min_confidence"), self.thresholds
        else:
            changes, others = dict(self.fixed), [confidence] * len(labels)
        return replace(self, thresholds=_changed(others, changes), keeps_best=False)

    def with_fixed(self, fixed: Mapping[int, float]) -> "Decision":
        return replace(self, thresholds=_changed(self.thresholds, fixed), fixed=fixed)

    def choose(self, labels: ArrayLike, probabilities: ArrayLike) -> Array:
        """Return the place of each text's guess among its ranked labels, under the weights."""
        weighted = self._weights[np.asarray(labels)] * np.asarray(probabilities)
        places: Array = weighted[..., : self.candidates].argmax(axis=-1)
        return places

    def guesses(self, labels: Array, probabilities: Array) -> Array:
        """Return each text's guess, given its ranked labels."""
        places = self.choose(labels, probabilities) if self.weights else 0
        guesses: Array = labels[np.arange(len(labels)), places]
        return guesses

    @cached_property
    def _weights(self) -> Array:
        return np.array(self.weights)

    @cached_property
    def threshold_array(self) -> Array:
        return np.array(self.thresholds)

    @cached_property
    def lowest_threshold(self) -> float:
        return min(self.thresholds)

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

    def chosen(self, outcomes: Outcomes) -> Outcomes:
        """Return the outcomes with each row's guess first."""
        return (
            outcomes.with_first(self.choose(*outcomes.candidates())) if self.weights else outcomes
        )

    def as_thresholded(self, outcomes: Outcomes, passing: float = 1.0) -> Outcomes:
        """Return the outcomes as a common threshold sees them: a fixed label passes any, or none.

        One that is given gets the probability `passing`.
        """
        outcomes = self.chosen(outcomes)
        if not self.fixed:
            return outcomes
        probabilities = outcomes.probabilities.copy()
        for label, threshold in self.fixed.items():
            own = outcomes.labels == label
            probabilities[own] = np.where(probabilities[own] >= threshold, passing, 0)
        if (paths := outcomes.paths) is not None:
            paths = np.where(np.isin(outcomes.labels[:, :1], list(self.fixed)), passing, paths)
        return replace(outcomes, probabilities=probabilities, paths=paths)

    def accepted(self, outcomes: Outcomes) -> Array:
        """rows × depth: whether the rule accepts each ranked label of `chosen` outcomes."""
        accepted: Array = outcomes.probabilities >= np.take(self.thresholds, outcomes.labels)
        accepted[:, 0] |= self.keeps_best
        accepted[:, self.depth :] = accepted[~outcomes.answerable] = False
        return accepted

    def decide(self, outcomes: Outcomes, *, is_chosen: bool = False) -> Decided:
        """Return the outcomes under this rule, for a model whose guesses are its answers."""
        outcomes = outcomes if is_chosen else self.chosen(outcomes)
        accepted, levels = self.accepted(outcomes), np.zeros(len(outcomes), np.int64)
        if outcomes.paths is not None:
            passes = outcomes.paths >= np.take(self.thresholds, outcomes.labels[:, :1])
            is_open = outcomes.answerable & ~accepted.any(axis=1)
            levels = (passes & (outcomes.path_nodes >= 0)).sum(axis=1) * is_open
        return Decided(outcomes, accepted, accepted, levels)

    def to_part(self) -> Part:
        settings: dict[str, Any] = {"depth": self.depth, "keeps_best": self.keeps_best}
        settings["warnings"] = list(self.warnings)
        arrays = {"thresholds": np.array(self.thresholds, np.float64)}
        if not (self.weights or self.fixed):
            return Part("thresholds", settings, arrays)
        arrays["weights"] = np.array(self.weights, np.float64)
        arrays["fixed_labels"] = np.array(list(self.fixed), np.int32)
        arrays["fixed_thresholds"] = np.array(list(self.fixed.values()), np.float64)
        return Part("weighted", settings | {"candidates": self.candidates}, arrays)

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Decision":
        require_known(part.kind in ("thresholds", "weighted"), "a kind of decision rule")
        rule = cls(
            part.array("thresholds", np.float64, labels).tolist(),
            part.integer("depth", 1, labels),
            part.setting("keeps_best", bool),
            warnings=part.list_of("warnings", str) if "warnings" in part.settings else (),
        )
        if part.kind == "thresholds":
            return rule
        candidates = part.integer("candidates", 1, labels)
        fixed = part.indices("fixed_labels", np.int32, labels, None).tolist()
        thresholds = part.array("fixed_thresholds", np.float64, len(fixed)).tolist()
        weights = part.array("weights", np.float64, labels if candidates > 1 else 0).tolist()
        fixed_at = dict(zip(fixed, thresholds, strict=True))
        return replace(rule, weights=weights, candidates=candidates, fixed=fixed_at)


def _changed(thresholds: Sequence[float], changes: Mapping[int, float]) -> list[float]:
    changed = list(thresholds)
    for label, threshold in changes.items():
        changed[label] = threshold
    return changed
