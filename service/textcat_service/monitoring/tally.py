"""Counts of what a model answered. They hold no text, and cost a few additions a prediction."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from textcat import Prediction
from textcat.hosting import Label

CONFIDENCE_BOUNDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
UNKNOWN_WORDS_BOUNDS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)


class Histogram:
    """Counts by bucket: `counts[i]` is of the values in (bounds[i-1], bounds[i]].

    The last count is of all values above.
    """

    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.sum += value


class Tally:
    """Counts of one version's predictions. It is not safe to share between threads."""

    def __init__(self) -> None:
        self.texts = 0
        self.labels: defaultdict[Label, int] = defaultdict(int)
        self.abstentions: defaultdict[str, int] = defaultdict(int)
        self.confidence = Histogram(CONFIDENCE_BOUNDS)
        self.unknown_words = Histogram(UNKNOWN_WORDS_BOUNDS)

    def add(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            self.texts += 1
            for label in prediction.labels:
                self.labels[label] += 1
            if prediction.reason:
                self.abstentions[prediction.reason] += 1
            if prediction.confidence is not None:
                self.confidence.add(prediction.confidence)
            self.unknown_words.add(prediction.unknown_words)
