"""Crediting what each term added to a score to the words of the user's own string."""

from collections import defaultdict

from textcat.arrays import Array
from textcat.features.featurizer import Encoded, Featurizer
from textcat.prediction import TermWeight


def credit_spans(
    text: str, featurizer: Featurizer, encoded: Encoded, weights: Array
) -> list[TermWeight]:
    """`weights` has one for each of the columns of `encoded`. The strongest span comes first."""
    spans, parts = featurizer.token_spans(text).tolist(), encoded.values * weights
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for (first, length), part in zip(encoded.owners.tolist(), parts.tolist(), strict=True):
        # A phrase of one word and a marker is credited to that word.
        totals[spans[max(first, 1)][0], spans[first + length - 1][1]] += part
    terms = [TermWeight(text[start:end], start, end, w) for (start, end), w in totals.items()]
    return sorted(terms, key=lambda term: -term.weight)
