"""Taking texts through a model's stages, to predictions."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.model.decision import Decision
from textcat.model.prediction import Prediction, RankedLabel
from textcat.model.stages import Stages
from textcat.scoring.fused import FusedScorer
from textcat.scoring.single import Ranked, single_text_finder, single_text_ranker


class Pipeline:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._name = stages.labels.names.__getitem__
        self._has_probabilities = stages.calibrator.has_probabilities
        self._clean = stages.cleaner.clean if stages.cleaner else str

    def one(self, text: str, top_k: int, explain: bool, rule: Decision) -> Prediction:
        ranked = self._rank_one(self._clean(text), max(top_k, rule.depth, rule.candidates))
        return self._answer(text, ranked, top_k, explain, rule)

    def many(
        self, texts: Sequence[str], top_k: int, explain: bool, rule: Decision
    ) -> list[Prediction]:
        if len(texts) == 1:
            return [self.one(texts[0], top_k, explain, rule)]
        rankings = self._rank(self._stages.cleaned(texts), max(top_k, rule.depth, rule.candidates))
        rows = zip(texts, rankings, strict=True)
        return [self._answer(text, ranked, top_k, explain, rule) for text, ranked in rows]

    def guesses(self, texts: Sequence[str]) -> list[int]:
        """Return the number of each text's one label, without abstaining."""
        stages, rule = self._stages, self._stages.decision
        if not rule.weights:
            return list(stages.scores(texts)[0].argmax(axis=1).tolist())
        (labels, _, probabilities), _ = stages.rank(stages.cleaned(texts), rule.candidates)
        return list(labels[np.arange(len(texts)), rule.choose(labels, probabilities)].tolist())

    def _rank(self, texts: Sequence[str], depth: int) -> Iterable[Ranked]:
        ranking, unknown = self._stages.rank(texts, depth)
        return zip(*map(np.ndarray.tolist, (*ranking, unknown)), strict=True)

    @cached_property
    def _rank_one(self) -> Callable[[str, int], Ranked]:
        def as_a_batch(text: str, depth: int) -> Ranked:
            return next(iter(self._rank([text], depth)))

        stages = self._stages
        if not isinstance(stages.scorer, FusedScorer):
            return as_a_batch
        quickly = single_text_ranker(stages.scorer, stages.calibrator)
        if not stages.recurring:
            return quickly
        recurs = single_text_finder(stages.scorer.featurizer.alphabet, stages.recurring.templates)
        return lambda text, depth: (as_a_batch if recurs(text) else quickly)(text, depth)

    def _answer(
        self, text: str, ranked: Ranked, top_k: int, explain: bool, rule: Decision
    ) -> Prediction:
        labels, scores, probabilities, unknown = ranked
        if rule.weights and (place := int(rule.choose(labels, probabilities))):
            for column in labels, scores, probabilities:
                column.insert(0, column.pop(place))  # type: ignore[arg-type]
        shown = probabilities if self._has_probabilities else [None] * len(labels)
        ranking = list(map(RankedLabel, map(self._name, labels[:top_k]), shown, scores))
        if unknown == NOTHING_KNOWN:
            prediction = Prediction(None, [], shown[0], True, "no_known_terms", ranking, 1.0)
        elif accepted := rule.accept(labels, probabilities):
            given, confidence = list(map(self._name, accepted)), shown[labels.index(accepted[0])]
            prediction = Prediction(given[0], given, confidence, False, None, ranking, unknown)
        else:
            prediction = Prediction(None, [], shown[0], True, "low_confidence", ranking, unknown)
        if explain:
            stages, cleaned = self._stages, self._clean(text)
            prediction.explanation = stages.scorer.explain(cleaned, labels[0], stages.labels)
            prediction.explanation.text = None if cleaned == text else cleaned
        return prediction
