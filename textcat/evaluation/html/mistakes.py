"""The wrong answers that a model was surest of."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from textcat.corpus import Label
from textcat.decision import Decision
from textcat.examples import Examples
from textcat.outcomes import Outcomes


@dataclass(frozen=True)
class Mistake:
    row: int
    text: str
    labels: list[Label]
    guesses: list[Label]
    confidence: float | None
    """Of the best wrong guess. None if labels were only missed."""


def worst_mistakes(
    examples: Examples, outcomes: Outcomes, guessing_rule: Decision, most: int
) -> list[Mistake]:
    mistakes = _mistakes(examples, outcomes, guessing_rule)
    return heapq.nlargest(most, mistakes, key=lambda mistake: mistake.confidence or 0)


def _mistakes(examples: Examples, outcomes: Outcomes, rule: Decision) -> Iterator[Mistake]:
    ranked, probabilities = outcomes.labels.tolist(), outcomes.probabilities.tolist()
    for at, truth in enumerate(examples.label_numbers()):
        guesses = rule.accept(ranked[at], probabilities[at]) if outcomes.answerable[at] else []
        if set(guesses) != set(truth):
            wrong = (probabilities[at][ranked[at].index(g)] for g in guesses if g not in truth)
            yield Mistake(
                int(examples.rows[at]),
                examples.texts[at],
                [examples.labels[number] for number in truth],
                [examples.labels[number] for number in guesses],
                max(wrong, default=None),
            )
