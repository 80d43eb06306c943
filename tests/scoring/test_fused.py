import numpy as np
import pytest
from scipy import sparse

from tests.features.reference import random_texts
from textcat.data.examples import Examples
from textcat.features.terms.counting import count_terms
from textcat.features.terms.vocabulary import Vocabulary
from textcat.options.common import FeatureOptions
from textcat.scoring.fused import FusedScorer
from textcat.scoring.weights import Weights

SETTINGS = [
    {},
    {"tf": "augmented", "idf": "plain", "ngrams": 1, "subwords": False},
    {"tf": "bm25", "norm": "none", "ngrams": 3, "min_df": 2},
    {"max_terms": 300},
]


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def vocabulary(request, support):
    options = FeatureOptions(**request.param)
    texts = [*support.texts[:200], *random_texts(0, len(support) - 200)]
    counts = count_terms(texts, options.ngrams, options.subwords, threads=1)
    return Vocabulary.fit(counts, np.arange(len(texts)), Examples.of(support).targets, options)


@pytest.mark.parametrize("labels", [2, 8, 19])
@pytest.mark.parametrize("narrow", [False, True], ids=["float32", "int8"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_agrees_with_vectors_times_weights(vocabulary, unseen, layout, narrow, labels):
    generator, shape = np.random.default_rng(0), (len(vocabulary), labels)
    weights = (generator.normal(size=shape) * (generator.random(shape) < 0.5)).astype(np.float32)
    intercept = generator.normal(size=labels)
    texts, featurizer = [*unseen.texts, *random_texts(1, 100)], vocabulary.featurizer()
    vectors, expected_unknown = featurizer.vectors(texts)
    products = vectors @ weights
    folded = Weights.of(vocabulary.serving_weights(layout(weights)), intercept, narrow=narrow)
    scorer = FusedScorer(featurizer, folded, None)

    scores, unknown = scorer.scores(texts)

    tolerance = (1 / 127 if narrow else 1e-5) * np.abs(products).max()
    np.testing.assert_allclose(scores.values, products + intercept, atol=tolerance)
    np.testing.assert_array_equal(unknown, expected_unknown)
    explanation = scorer.explain(texts[0], labels - 1, range(labels))
    explained = sum(term.weight for term in explanation.terms) + explanation.intercept
    assert explained == pytest.approx(scores.values[0, -1], abs=1e-4)
