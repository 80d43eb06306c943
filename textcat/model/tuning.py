"""Fit a model's decision to held-out outcomes, for a precision, recalls and costs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from textcat.data.labels import LabelSet
from textcat.errors import OptionError
from textcat.metrics.figures import interval
from textcat.metrics.outcomes import CANDIDATES, Outcomes, summed_by_threshold
from textcat.model.decision import UNREACHABLE, Decision
from textcat.runtime.arrays import Array

if TYPE_CHECKING:
    from textcat.options.common import DecisionOptions

_FEW_ROWS = 30
_MOST_ROUNDS, _HEAVIEST = 20, 1e12
_MARGIN = 1 + 1e-6  # past the rounding of stored probabilities


def for_best_f1(outcomes: Outcomes, labels: int, keeps_best: bool) -> Decision:
    """Return the multi-label rule with the highest micro-F1. One threshold beats one per label."""
    depth, truths = outcomes.labels.shape[1], len(outcomes.true_labels)
    probabilities = outcomes.probabilities.copy()
    if keeps_best:
        probabilities[:, 0] = 1
    thresholds, passed, right = replace(outcomes, probabilities=probabilities).precision_curve()
    best = int(np.argmax(right / (passed + truths)))
    # Halfway to the next threshold, since on clean data the two lie far apart.
    threshold = float(np.append(thresholds, 0)[best : best + 2].mean())
    return Decision([threshold] * labels, depth, keeps_best)


def tuned(
    default: Decision, options: "DecisionOptions", labels: LabelSet, outcomes: Outcomes | None
) -> Decision:
    """Return a model's default rule, changed as the options ask."""
    for name in "target_precision", "target_recall":
        if outcomes is None and getattr(options, name):
            raise OptionError(
                f"{name} needs held-out rows, and this model has none. "
                "Train with calibrate on and more texts, or set min_confidence."
            )
    rule = replace(default, depth=min(default.depth, options.max_labels or default.depth))
    costs = labels.numbered(options.costs, "costs")
    recalls = labels.numbered(options.target_recall, "target_recall")
    if labels.multi_label:
        rule = _with_own_thresholds(rule, costs, recalls, outcomes)
    elif costs or recalls:
        rule = _with_weights(rule, costs, recalls, outcomes)
    if outcomes and options.target_precision:
        rule = _for_precision(rule, options.target_precision, labels, outcomes)
    elif options.min_confidence:
        rule = rule.with_thresholds(options.min_confidence, labels)
    notes = _recall_warnings(rule, recalls, labels, outcomes) if outcomes else ()
    return replace(rule, warnings=[*notes, *rule.warnings])


def _with_own_thresholds(
    rule: Decision,
    costs: Mapping[int, float],
    recalls: Mapping[int, float],
    outcomes: Outcomes | None,
) -> Decision:
    """Where a text can have several labels, each is a yes or no with a threshold of its own."""
    # The default threshold is mostly under a half already, and a dearer miss must not raise it.
    fixed = {
        label: (min if cost >= 1 else max)(1 / (1 + cost), rule.thresholds[label])
        for label, cost in costs.items()
    }
    for label, recall in recalls.items():
        assert outcomes is not None
        rows = outcomes.rows_with(label)
        is_own = (outcomes.labels == label) & outcomes.answerable[:, None]
        own = (outcomes.probabilities * is_own)[rows, : rule.depth].max(axis=1)
        with np.errstate(divide="ignore", over="ignore"):
            needed = 1 / _enough_for(recall, 1 / own)
        fixed[label] = min(needed, fixed.get(label, rule.thresholds[label]))
    return rule.with_fixed(fixed)


def _with_weights(
    rule: Decision,
    costs: Mapping[int, float],
    recalls: Mapping[int, float],
    outcomes: Outcomes | None,
) -> Decision:
    """Giving the label with the highest probability × cost has the lowest expected cost.

    A label's weight is then raised until it wins enough of its rows, in rounds, since it may take
    them from another label with a target.
    """
    weights = np.ones(len(rule.thresholds))
    weights[list(costs)] = list(costs.values())
    if outcomes is None:
        return replace(rule, weights=weights.tolist(), candidates=min(len(weights), CANDIDATES))
    if outcomes.runners_up is None:
        raise OptionError(
            "costs and target_recall need more of each held-out row than a model from 0.1.0 has "
            "kept. Train it again."
        )
    ranked, probabilities = outcomes.candidates()
    for _ in range(_MOST_ROUNDS):
        before = weights.copy()
        for label, recall in recalls.items():
            rows = outcomes.rows_with(label)
            is_own, shares = ranked[rows] == label, probabilities[rows]
            rival = (weights[ranked[rows]] * shares * ~is_own).max(axis=1)
            with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
                needed = _enough_for(recall, rival / (shares * is_own).max(axis=1))
            weights[label] = max(weights[label], min(needed, _HEAVIEST))
        if (weights == before).all():
            break
    rule = replace(rule, weights=weights.tolist(), candidates=ranked.shape[1])
    return rule.with_fixed(dict.fromkeys(recalls, 0.0))


def _enough_for(recall: float, needs: Array) -> float:
    """Return the least value that meets the `needs` of a share of the rows, or of all that it can.

    The next row is assumed to need more than any, so that a few easy rows cannot promise much.
    """
    finite = np.sort(needs[np.isfinite(needs)])
    wanted = min(len(finite), math.ceil(recall * (len(needs) + 1)))
    return float(finite[wanted - 1]) * _MARGIN if wanted else 1 / _HEAVIEST


def _for_precision(rule: Decision, target: float, labels: LabelSet, outcomes: Outcomes) -> Decision:
    """Find the lowest threshold that reaches `target`, whether or not new texts repeat old ones.

    If only repeats reach the target, the threshold is at least the target itself.
    """
    views, notes = [rule.as_thresholded(outcomes)], []
    threshold = views[0].threshold_for(target, rule.depth)
    if outcomes.repeats and outcomes.split == "shuffled":
        repeats = rule.as_thresholded(outcomes.repeats)
        mixed = _threshold_for_mix(target, rule.depth, views[0], repeats)
        if threshold is None and mixed is not None:
            notes.append(
                f"Only texts that repeat a training text reach target_precision {target} on "
                "held-out rows, so expect it to abstain on most others."
            )
            threshold, views = target, [*views, repeats]
        threshold = threshold if mixed is None else max(threshold or 0, mixed)
    if threshold is None and rule.fixed:
        # At a probability of 0 they come last, after the others' threshold has been found.
        threshold = (
            rule.as_thresholded(outcomes, passing=0).threshold_for(target, rule.depth) or None
        )
        notes += [
            f"target_precision {target} holds only for the labels without a cost or a target of "
            "their own. The others are too often wrong for it. Lower one of the targets."
        ]
    if threshold is None:
        what = "gives only the labels with their own target" if rule.fixed else "always abstains"
        note = (
            f"No threshold reaches target_precision {target} on held-out rows, so the model "
            f"{what}. Lower it, or train on more texts."
        )
        return replace(rule.with_thresholds(UNREACHABLE, labels), warnings=[note])
    rule = rule.with_thresholds(threshold, labels)
    if (passed := sum(rule.decide(view, is_chosen=True).answers for view in views)) < _FEW_ROWS:
        notes.append(
            f"target_precision {target} rests on only {passed} held-out answers, so it is rough. "
            "Lower it, or train on more texts."
        )
    return replace(rule, warnings=notes)


def _threshold_for_mix(
    target: float, depth: int, unseen: Outcomes, repeats: Outcomes
) -> float | None:
    """Like `Outcomes.threshold_for`, for new texts that repeat as often as the training rows do."""
    weight = min(1, unseen.repeat_share * len(unseen) / len(repeats))
    lone = unseen.answerable & (unseen.is_lone == 1)
    passed, given, right = (
        np.append(of_unseen[lone], factor * of_repeats[repeats.answerable])
        for of_unseen, of_repeats, factor in zip(
            unseen.threshold_steps(depth),
            repeats.threshold_steps(depth),
            (1, weight, weight),
            strict=True,
        )
    )
    thresholds, given, right = summed_by_threshold(passed, given, right)
    enough = np.flatnonzero(right >= target * (given + 1))
    return float(thresholds[enough[-1]]) if len(enough) else None


def _recall_warnings(
    rule: Decision, recalls: Mapping[int, float], labels: LabelSet, outcomes: Outcomes
) -> Iterator[str]:
    outcomes, _, answered, _ = rule.decide(outcomes)
    for label, target in recalls.items():
        own, what = outcomes.rows_with(label), f"target_recall {target} for {labels[label]!r}"
        if not own.any():
            yield f"{what} has no effect, since no held-out row has that label. Add rows with it."
            continue
        reached = float((answered & (outcomes.labels == label))[own].any(axis=1).mean())
        texts = len(np.unique(outcomes.fingerprints[own]))
        if reached < target:
            yield (
                f"{what} cannot be met: it reaches {reached:.1%} on held-out rows. Lower it or the "
                "other targets, or train on more texts."
            )
        elif texts < max(_FEW_ROWS, 1 / max(1 - target, 1e-9)):
            low, high = interval(reached, texts)
            yield (
                f"{what} rests on only {texts:,} held-out texts, so expect anything from {low:.0%} "
                f"to {high:.0%}. Add rows with that label."
            )
