"""A model's fourth stage: from scores to probabilities, never changing the labels' order.

Both kinds weigh four cues of the text: 1, the best label's lead, its score, and the share of the
text's words that is unknown. Each is clipped to the range that it was fitted on.

    softmax   confidence = σ(θ·cues), where the lead is the best label's log-odds under
              softmax(slope · s). The other labels share the rest as that softmax has them.
    sigmoid   p = σ(slope · s + θ·cues) for each label, where the lead is over the second best.

The last two cues give a low confidence to a text that resembles no label, even if one label leads.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcat.data.scores import Scores
from textcat.runtime.arrays import Array, frozen
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.selection import select_highest
from textcat.storage.part import Part, require_known

# Without probabilities, a multi-label model still needs to know which scores are positive.
KINDS = ("none", "softmax", "sigmoid", "signs")
CUES, LEAD = 4, 1
UNBOUNDED = 1e30

_SOFTMAX = KINDS.index("softmax")
_STEEPEST = 1e100  # tiny scores call for huge factors, which float64 has room for
_LARGEST_EXPONENT = 709.0  # past which Python's exp raises
_AHEAD = 1e-9  # keeps the best label strictly first


Ranked = tuple[list[int], list[float], list[float], float]
"""A text's best labels, their scores and probabilities, and the share of unknown words."""


class Ranking(NamedTuple):
    """The best labels of some texts, best first. Each array is texts × depth."""

    labels: Array
    scores: Array
    probabilities: Array


@dataclass(frozen=True)
class Calibrator:
    kind: str
    slope: float
    cues: Array
    """CUES × 3: each cue's weight in θ, its lowest value and its highest."""
    spread: float = 0.0
    """For softmax on shortlists: how much of what the best label leaves goes to all alike."""
    labels: int = 1
    """How many those are."""

    @classmethod
    def constant(cls, kind: str, slope: float = 1.0, even_at: float = 0.0) -> "Calibrator":
        """Return a calibrator that ignores the cues. A sigmoid gives 0.5 at the score `even_at`."""
        cues = np.zeros((CUES, 3))
        if kind == "softmax":
            cues[LEAD] = 1, -UNBOUNDED, UNBOUNDED
        else:
            cues[0] = -slope * even_at, 1, 1
        return cls(kind, slope, cues)

    @property
    def has_probabilities(self) -> bool:
        return self.kind in ("softmax", "sigmoid")

    def rank(self, scores: Scores, unknown: Array, depth: int) -> Ranking:
        places, best, chances = rank_scores(scores.values, unknown, depth, *self.kernel_arguments)
        return Ranking(scores.labels_at(places), best, self._with_spread(chances))

    def probabilities(self, scores: Array, unknown: Array) -> Array:
        return self._with_spread(_probabilities(scores, unknown, *self.kernel_arguments))

    def of_each_other(self, chances: Array) -> Array:
        """Return the probability of each label off a text's shortlist, given those on it."""
        others = max(1, self.labels - chances.shape[1])
        each: Array = (1 - chances.sum(axis=1)).clip(0) / others * bool(self.spread)
        return each

    def _with_spread(self, chances: Array) -> Array:
        if not self.spread:
            return chances
        best = np.arange(len(chances)), chances.argmax(axis=1)
        spread = chances * (1 - self.spread)
        spread[best] = chances[best]
        spread += (1 - chances[best])[:, None] * self.spread / self.labels
        return spread

    def to_part(self) -> Part:
        spread = {"spread": self.spread} if self.spread else {}
        return Part(self.kind, {"slope": self.slope} | spread, {"cues": self.cues})

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Calibrator":
        require_known(part.kind in KINDS, "a kind of calibrator")
        cues = part.array("cues", np.float64, CUES, 3, within=(-_STEEPEST, _STEEPEST))
        spread = part.real("spread", 0, 1) if "spread" in part.settings else 0.0
        return cls(part.kind, part.real("slope", 0, _STEEPEST), cues, spread, labels)

    @cached_property
    def kernel_arguments(self) -> tuple[int, float, Array]:
        return KINDS.index(self.kind), self.slope, frozen(self.cues)


@routine
def _calibrate(
    scores: Array, unknown: float, kind: int, slope: float, cues: Array, output: Array
) -> None:
    top, best, second = 0, -np.inf, -np.inf
    for label in range(len(scores)):
        score = np.float64(scores[label])
        top = label if score > best else top
        second, best = max(second, min(best, score)), max(best, score)
    if kind != _SOFTMAX:
        shift = _weigh(cues, best - second, best, unknown)
        for label in range(len(scores)):
            output[label] = _sigmoid(slope * np.float64(scores[label]) + shift)
        return
    rivals, total = len(scores) - 1, 0.0
    for label in range(len(scores)):
        behind = np.float64(scores[label]) - second
        output[label] = math.exp(slope * behind) if label != top else 0
        total += output[label]
    lead = slope * (best - second) - math.log(total)
    confidence = _sigmoid(_weigh(cues, lead, best, unknown))
    confidence = max(confidence, (1 + _AHEAD) / len(scores))
    # Where the second best would overtake the best, the rivals' shares are evened out.
    runner_up, even = (1 - confidence) / total, (1 - confidence) / rivals
    ceiling = confidence / (1 + _AHEAD)
    evening = (runner_up - ceiling) / (runner_up - even) if runner_up > ceiling else 0.0
    for label in range(len(scores)):
        output[label] = (1 - evening) * runner_up * output[label] + evening * even
    output[top] = confidence


@routine
def _sigmoid(value: float) -> float:
    return 0.0 if value < -_LARGEST_EXPONENT else 1 / (1 + math.exp(-value))


@routine
def _weigh(cues: Array, lead: float, best: float, unknown: float) -> float:
    # A text with nothing known counts as wholly unknown.
    values = 1.0, lead, best, abs(np.float64(unknown))
    total = 0.0
    for cue in range(CUES):
        total += cues[cue, 0] * min(max(values[cue], cues[cue, 1]), cues[cue, 2])
    return total


def _seconds(scores: Array, *_: object) -> float:
    return 2e-6 * scores.size + 2e-5 * len(scores)


@deferred_kernel(_seconds)
def _probabilities(scores: Array, unknown: Array, kind: int, slope: float, cues: Array) -> Array:
    probabilities = np.empty(scores.shape)
    for text in range(len(scores)):
        _calibrate(scores[text], unknown[text], kind, slope, cues, probabilities[text])
    return probabilities


@deferred_kernel(_seconds)
def rank_scores(
    scores: Array, unknown: Array, depth: int, kind: int, slope: float, cues: Array
) -> tuple[Array, Array, Array]:
    shape = len(scores), min(depth, scores.shape[1])
    labels, best = np.empty(shape, np.int32), np.empty(shape, np.float32)
    probabilities, of_all = np.empty(shape), np.ones(scores.shape[1])
    for text in range(len(scores)):
        select_highest(scores[text], labels[text], best[text])
        if kind:
            _calibrate(scores[text], unknown[text], kind, slope, cues, of_all)
        for place in range(shape[1]):
            probabilities[text, place] = of_all[labels[text, place]]
    return labels, best, probabilities
