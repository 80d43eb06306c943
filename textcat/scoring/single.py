"""The fast path for one text and a linear model.

Scoring a sentence takes about two microseconds, and handing a model's dozen arrays to two kernels
takes ten. So the arrays are bundled once, and one call scores, calibrates and ranks.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.core import types
from numba.experimental import structref

from textcat.calibration.calibrator import Calibrator, Ranked, rank_scores
from textcat.features.terms.characters import Characters, to_utf8
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.features.terms.fingerprints import of_packed
from textcat.runtime.arrays import Array, frozen
from textcat.runtime.kernels import kernel, specialised
from textcat.scoring.fused import FusedScorer, score_texts
from textcat.scoring.with_fields import add_fields

Ranker = Callable[[str, int, Sequence[float]], Ranked]
"""Takes a text, how many labels to rank, and its field terms."""


def single_text_ranker(scorer: FusedScorer, calibrator: Calibrator) -> Ranker:
    tables = scorer.featurizer.alphabet, scorer.featurizer.lexicon, scorer.weights
    bundle = _bundle((tables, calibrator.kernel_arguments))
    rank = specialised(_rank_one, b"", bundle, 1)
    if word_filter := scorer.featurizer.word_filter:
        return lambda text, depth, _: rank(to_utf8(word_filter.rewrite(text)), bundle, depth)
    return lambda text, depth, _: rank(to_utf8(text), bundle, depth)


def single_row_ranker(scorer: FusedScorer, calibrator: Calibrator, owners: Array) -> Ranker:
    """Like `single_text_ranker`, for a model with fields. `owners` has each field term's field."""
    weights, word_filter = scorer.field_weights, scorer.featurizer.word_filter
    assert weights is not None
    tables = scorer.featurizer.alphabet, scorer.featurizer.lexicon, scorer.weights
    of_fields = weights.by_term, weights.by_field, frozen(owners)
    bundle = _bundle((tables, calibrator.kernel_arguments, of_fields))
    rank = specialised(_rank_row, b"", bundle, 1, np.zeros(0))
    rewrite = word_filter.rewrite if word_filter else str
    return lambda text, depth, terms: rank(
        to_utf8(rewrite(text)), bundle, depth, np.array(terms, np.float64)
    )


def single_text_finder(alphabet: Characters, templates: Array) -> Callable[[str], bool]:
    """Return a test of whether a text has one of these ascending templates."""
    bundle = _bundle((alphabet, frozen(templates)))
    is_among = specialised(_is_among, b"", bundle)
    return lambda text: is_among(to_utf8(text), bundle)


class _BundleType(types.StructRef):  # type: ignore[misc]
    pass


class _Bundle(structref.StructRefProxy):  # type: ignore[misc]
    """Holds a model's arrays, so that Numba takes them as one pointer."""


structref.register(_BundleType)
structref.define_proxy(_Bundle, _BundleType, ["contents"])


@kernel
def _bundle(contents: Any) -> _Bundle:
    return _Bundle(contents)


@kernel
def _rank_one(data: bytes, bundle: _Bundle, depth: int) -> Ranked:
    tables, calibration = bundle.contents
    scores, unknown = score_texts(data, np.array((0, len(data))), *tables)
    labels, best, probabilities = rank_scores(scores, unknown, depth, *calibration)
    return list(labels[0]), list(best[0]), list(probabilities[0]), unknown[0]


@kernel
def _rank_row(data: bytes, bundle: _Bundle, depth: int, terms: Array) -> Ranked:
    tables, calibration, of_fields = bundle.contents
    scores, unknown = score_texts(data, np.array((0, len(data))), *tables)
    add_fields(scores[0], terms[::2], terms[1::2], of_fields)
    if len(terms) and unknown[0] == NOTHING_KNOWN:
        unknown[0] = 1
    labels, best, probabilities = rank_scores(scores, unknown, depth, *calibration)
    return list(labels[0]), list(best[0]), list(probabilities[0]), unknown[0]


@kernel
def _is_among(data: bytes, bundle: _Bundle) -> bool:
    alphabet, templates = bundle.contents
    own = of_packed(data, np.array((0, len(data))), alphabet, True)[0]
    place = np.searchsorted(templates, own)
    return bool(place < len(templates) and templates[place] == own)
