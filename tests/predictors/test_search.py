import numpy as np
import pytest
from scipy import sparse

from textcat.predictors.search import Index


def vectors(rows, dtype, seed):
    """As in text, a few terms are in nearly every row and most are rare.

    The values are small integers, so products are exact and ties are common.
    """
    generator = np.random.default_rng(seed)
    present = generator.random((rows, 300)) < 4 / np.arange(4, 304)
    return (present * generator.integers(1, 4, present.shape)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("documents", "k"), [(1, 1), (50, 50), (256, 1), (1001, 15)])
def test_agrees_with_a_dense_product(documents, k, dtype):
    stored, queries = vectors(documents, dtype, seed=0), vectors(150, dtype, seed=1)
    queries[7] = 0
    products = queries @ stored.T
    expected = np.argsort(-products, axis=1, kind="stable")[:, :k]

    nearest, found = Index.of(sparse.csr_array(stored)).nearest(sparse.csr_array(queries), k)

    np.testing.assert_array_equal(nearest, expected)
    np.testing.assert_array_equal(found, np.take_along_axis(products, expected, axis=1))


def test_products_are_those_of_scipy_and_the_same_alone_as_in_a_batch():
    generator = np.random.default_rng(0)
    shares = np.linspace(0.01, 0.9, 30)  # so that some terms are frequent enough for tiles
    rows = generator.random((370, 30)) * (generator.random((370, 30)) < shares)
    stored, queries = sparse.csr_array(rows[:300]), sparse.csr_array(rows[300:])
    index = Index.of(stored)
    products = index.products(queries)
    np.testing.assert_allclose(products, (queries @ stored.T).toarray())
    np.testing.assert_array_equal(index.products(queries[[69]]), products[69:])
    assert index.products(queries[:0]).shape == (0, 300)
