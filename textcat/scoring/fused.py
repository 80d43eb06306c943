"""A linear model's whole way from bytes to scores, in one kernel.

Term weights and each known word's subwords are already summed into the rows of weights, so a text
costs one look-up and one row for each distinct word and phrase. Only unknown words are taken apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from textcat.data.labels import LabelSet
from textcat.data.scores import Scores
from textcat.features.terms.characters import Characters
from textcat.features.terms.featurizer import Featurizer, Lexicon, encode, seconds_to_encode
from textcat.runtime.arrays import Array
from textcat.runtime.kernels import deferred_kernel
from textcat.runtime.lanes import padded_width
from textcat.scoring.explanation import Boundary, Explanation, credit_fields, credit_spans
from textcat.scoring.weights import Separations, Weights, add_rows
from textcat.storage.part import Part

if TYPE_CHECKING:  # A model without fields starts sooner without these.
    from textcat.features.fields.vocabulary import FieldVocabulary
    from textcat.scoring.with_fields import FieldRows, FieldWeights


@dataclass(frozen=True)
class FusedScorer:
    featurizer: Featurizer
    weights: Weights
    separations: Separations | None
    """None where a text can have several labels, which then have no boundaries between them."""
    field_weights: "FieldWeights | None" = None

    @property
    def embedder(self) -> None:
        return None

    def scores(
        self, texts: Sequence[str], fields: "FieldRows | None" = None, allowed: Array | None = None
    ) -> tuple[Scores, Array]:
        featurizer = self.featurizer
        data, offsets = featurizer.pack(texts)
        scores, unknown = score_texts(
            data, offsets, featurizer.alphabet, featurizer.lexicon, self.weights
        )
        if fields is None or self.field_weights is None:
            return Scores(scores), unknown
        self.field_weights.add_to(scores, fields)
        return Scores(scores), fields.unknown(unknown)

    def explain(
        self,
        text: str,
        label: int,
        labels: LabelSet,
        fields: "FieldRows | None" = None,
        by_encoder: Array | None = None,
    ) -> Explanation:
        """Return what each term added to the score of `label`, and the nearest boundary.

        `by_encoder` is what an encoder adds to each label's score.
        """
        encoded = self.featurizer.encode([text], expand=False)
        credit = partial(credit_spans, text, self.featurizer, encoded)
        own, intercepts = self.weights.of_label(label, encoded.columns), self.weights.intercept
        explanation = Explanation(credit(own), [], float(intercepts[label]))
        if by_encoder is not None:
            explanation.encoder = float(by_encoder[label])
        if self.separations:
            scores = self.scores([text], fields)[0].values[0] + (
                0 if by_encoder is None else by_encoder
            )
            rival, distance = self.separations.nearest(scores, label)
            terms = credit(own - self.weights.of_label(rival, encoded.columns))
            offset = float(intercepts[label] - intercepts[rival])
            lead = None if by_encoder is None else float(by_encoder[label] - by_encoder[rival])
            explanation.boundary = Boundary(labels[rival], distance, terms, offset, lead)
        if fields is not None and self.field_weights:
            added, names = self.field_weights.credit(fields, label), fields.vocabulary.names
            explanation.fields = credit_fields(names, added)
            if explanation.boundary:
                ahead = added - self.field_weights.credit(fields, rival)
                explanation.boundary.fields = credit_fields(names, ahead)
        return explanation

    def field_strengths(self, label: int, vocabulary: "FieldVocabulary") -> Array:
        assert self.field_weights is not None
        by_term, by_field = self.field_weights.by_term, self.field_weights.by_field
        strengths: Array = by_term[:, label] - by_field[vocabulary.owners, label]
        return strengths

    def scores_per_text(self, labels: int) -> int:
        return labels

    def term_strengths(self, label: int) -> Array:
        return self.weights.of_label(label, np.arange(self.featurizer.ngram_terms))

    def predictor_part(self) -> Part:
        lengths = {"separations": self.separations.lengths} if self.separations else {}
        of_fields = self.field_weights.stored() if self.field_weights else {}
        return Part("linear", {}, self.weights.stored() | lengths | of_fields)


@deferred_kernel(seconds_to_encode)
def score_texts(
    data: bytes, offsets: Array, alphabet: Characters, lexicon: Lexicon, weights: Weights
) -> tuple[Array, Array]:
    count, width = len(offsets) - 1, len(weights.intercept)
    scores, unknown = np.empty((count, width), np.float32), np.empty(count, np.float32)
    total = np.empty(padded_width(width), np.float32)
    for text in range(count):
        start, end = offsets[text], offsets[text + 1]
        terms, factors, _, unknown[text] = encode(data, start, end, alphabet, lexicon, False)
        total[:] = 0
        add_rows(weights, terms, factors, total)
        for label in range(width):
            scores[text, label] = total[label] + weights.intercept[label]
    return scores, unknown
