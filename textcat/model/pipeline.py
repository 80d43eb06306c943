"""Taking texts through a model's stages, to predictions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textcat.calibration.calibrator import Ranked, Ranking
from textcat.data.fields import as_value
from textcat.data.scores import Scores
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.model.decision import Decision
from textcat.model.prediction import PathStep, Prediction, RankedLabel
from textcat.model.stages import Stages
from textcat.runtime.arrays import Array
from textcat.runtime.machine_code import Deferred
from textcat.scoring.fused import FusedScorer

if TYPE_CHECKING:
    from textcat.scoring.with_fields import FieldRows

_FastPath = Callable[[str, int, Sequence[float]], Ranked | None]
"""Ranks one text in one call to machine code. It gives None for a recurring text."""

_SECONDS_WITHOUT_FAST_PATH = 1e-3


class AnswerOptions(NamedTuple):
    """How a caller wants to be answered."""

    top_k: int
    explain: bool
    rule: Decision
    allowed: Array | None
    """A mask of the labels to choose among."""


class AnswerColumns(NamedTuple):
    """Some texts' answers, as columns."""

    labels: list[Any]
    """The answer or, where the model abstains, its guess. Lists, if the model is multi-label."""
    confidence: Array
    """Meaningless if the model has no probabilities."""
    abstained: Array


class Pipeline:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._name = stages.labels.names.__getitem__
        self._has_probabilities = stages.calibrator.has_probabilities
        self._clean = stages.cleaner.clean if stages.cleaner else str
        self._fast_path = None
        if isinstance(stages.scorer, FusedScorer) and not stages.labels.separator:
            self._fast_path = Deferred(partial(_fast_path, stages, stages.scorer))

    def one(
        self,
        text: str,
        values: Mapping[str, Any],
        top_k: int,
        explain: bool,
        rule: Decision,
        allowed: Array | None,
    ) -> Prediction:
        """Like `many`. It takes no `AnswerOptions`, which would add a twentieth to its time."""
        vocabulary = self._stages.fields
        terms = vocabulary.terms_of_row(values) if vocabulary else ()
        if not explain and allowed is None and (path := self._fast_path):
            quickly = path.made or path.get_if_worthwhile(_SECONDS_WITHOUT_FAST_PATH)
            depth = max(top_k, rule.depth, rule.candidates)
            if quickly and (ranked := quickly(self._clean(text), depth, terms)):
                return self._answer(ranked, top_k, rule)
        fields = self._stages.field_rows({name: [values[name]] for name in values}, 1)
        [prediction] = self.many([text], fields, AnswerOptions(top_k, explain, rule, allowed))
        fill_in_values(prediction, values)
        return prediction

    def many(
        self, texts: Sequence[str], fields: "FieldRows | None", options: AnswerOptions
    ) -> list[Prediction]:
        stages, (top_k, explain, rule, allowed) = self._stages, options
        cleaned = stages.cleaned(texts)
        depth = max(top_k, rule.depth, rule.candidates)
        ranking, unknown, of_all = stages.rank(cleaned, fields, depth, allowed)
        if rule.depth > top_k:  # Most of those places are neither shown nor accepted.
            passing = (ranking.probabilities >= rule.lowest_threshold).sum(axis=1)
            ranking = Ranking(*(each[:, : passing.max(initial=top_k)] for each in ranking))
        rows = zip(*map(np.ndarray.tolist, (*ranking, unknown)), strict=True)
        predictions = [self._answer(ranked, top_k, rule) for ranked in rows]
        if not (explain or stages.labels.separator):
            return predictions
        guesses = rule.guesses(ranking.labels, ranking.probabilities)
        if stages.labels.separator:
            self._add_paths(predictions, guesses, of_all, rule, allowed)
        for row, prediction in enumerate(predictions if explain else ()):
            own = fields and fields[row : row + 1]
            explanation = stages.scorer.explain(cleaned[row], int(guesses[row]), stages.labels, own)
            explanation.text = None if cleaned[row] == texts[row] else cleaned[row]
            prediction.explanation = explanation
        return predictions

    def columns(
        self, texts: Sequence[str], fields: "FieldRows | None", rule: Decision
    ) -> AnswerColumns:
        """Return each text's label, confidence and whether the model abstained."""
        stages = self._stages
        if stages.labels.multi_label or stages.labels.separator:
            answers = self.many(texts, fields, AnswerOptions(1, False, rule, None))
            given = [each.labels or [each.ranking[0].label] for each in answers]
            return AnswerColumns(
                given if stages.labels.multi_label else [labels[0] for labels in given],
                np.array([each.confidence for each in answers], np.float64),
                np.array([each.abstained for each in answers], bool),
            )
        (labels, _, probabilities), unknown, _ = stages.rank(
            stages.cleaned(texts), fields, rule.candidates
        )
        chosen = np.arange(len(texts)), rule.choose(labels, probabilities) if rule.weights else 0
        guesses, confidence = labels[chosen], probabilities[chosen]
        passes = rule.keeps_best | (confidence >= rule.threshold_array[guesses])
        return AnswerColumns(
            list(map(self._name, guesses.tolist())),
            confidence,
            ~passes | (unknown == NOTHING_KNOWN),
        )

    def guesses(
        self, texts: Sequence[str], fields: "FieldRows | None", allowed: Array | None
    ) -> list[int]:
        """Return the number of each text's one label, without abstaining."""
        stages, rule = self._stages, self._stages.decision
        if not rule.weights and allowed is None:
            return list(stages.scores(texts, fields)[0].best().tolist())
        ranking = stages.rank(stages.cleaned(texts), fields, rule.candidates, allowed)[0]
        return list(rule.guesses(ranking.labels, ranking.probabilities).tolist())

    def _answer(self, ranked: Ranked, top_k: int, rule: Decision) -> Prediction:
        labels, scores, probabilities, unknown = ranked
        if rule.weights and (place := int(rule.choose(labels, probabilities))):
            for column in labels, scores, probabilities:
                column.insert(0, column.pop(place))  # type: ignore[arg-type]
        shown = probabilities if self._has_probabilities else [None] * len(labels)
        ranking = list(map(RankedLabel, map(self._name, labels[:top_k]), shown, scores))
        if unknown == NOTHING_KNOWN:
            return Prediction(None, [], shown[0], True, "no_known_terms", ranking, 1.0)
        if accepted := rule.accept(labels, probabilities):
            given, confidence = list(map(self._name, accepted)), shown[labels.index(accepted[0])]
            return Prediction(given[0], given, confidence, False, None, ranking, unknown)
        return Prediction(None, [], shown[0], True, "low_confidence", ranking, unknown)

    def _add_paths(
        self,
        predictions: list[Prediction],
        guesses: Array,
        of_all: Scores | None,
        rule: Decision,
        allowed: Array | None,
    ) -> None:
        """Give each its path and, in place of abstaining, the deepest parent that is safe."""
        tree = self._stages.labels.taxonomy
        assert tree is not None
        nodes = tree.paths[guesses]
        if of_all is None or not self._has_probabilities:
            shares = np.full(nodes.shape, None)
        else:
            shares = tree.path_probabilities(guesses, of_all, allowed)
        # A parent is no answer to a request for some of its children.
        barred = set() if allowed is None else set(tree.paths[~allowed].ravel().tolist())
        for prediction, guess, path, own in zip(
            predictions, guesses, nodes.tolist(), shares.tolist(), strict=True
        ):
            steps = {
                n: PathStep(tree.nodes[n], p) for n, p in zip(path, own, strict=True) if n >= 0
            }
            prediction.path = list(steps.values())
            if (
                prediction.label == prediction.path[-1].label
            ):  # An inner label has its children's too.
                prediction.confidence = prediction.path[-1].probability
            if prediction.reason != "low_confidence":
                continue
            for node, step in steps.items():
                if node not in barred and (step.probability or 0) >= rule.thresholds[guess]:
                    prediction.label, prediction.labels = step.label, [step.label]
                    prediction.confidence = step.probability
                    prediction.abstained, prediction.reason = False, None


def _fast_path(stages: Stages, scorer: FusedScorer) -> _FastPath:
    from textcat.scoring import single  # It imports Numba.

    if stages.fields:
        return single.single_row_ranker(scorer, stages.calibrator, stages.fields.owners)
    rank = single.single_text_ranker(scorer, stages.calibrator)
    if not stages.recurring:
        return rank
    recurs = single.single_text_finder(scorer.featurizer.alphabet, stages.recurring.templates)
    return lambda text, depth, terms: None if recurs(text) else rank(text, depth, terms)


def fill_in_values(prediction: Prediction, values: Mapping[str, Any]) -> None:
    """Put a row's values beside its fields' weights, and leave out the fields that it lacks."""
    explanation = prediction.explanation
    for holder in (explanation, explanation.boundary) if explanation else ():
        if holder is not None:
            for field in holder.fields:
                field.value = as_value(values.get(field.name))
            holder.fields = sorted(
                (f for f in holder.fields if f.value is not None), key=lambda f: -f.weight
            )
