import numpy as np
import pytest
from scipy import sparse

from textcat.predictors.gram import gram_matrices
from textcat.runtime.compressed import Compressed


@pytest.mark.parametrize("size", [1, 32, 70])
def test_agrees_with_a_dense_product(size):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(90, 400)) * (generator.random((90, 400)) < 2 / np.arange(3, 403))
    rows[5] = 0
    choices = np.array([generator.permutation(90)[:size] for _ in range(6)], np.int32)
    found = gram_matrices(Compressed.of(sparse.csr_array(rows)), 400, choices)
    np.testing.assert_allclose(found, rows[choices] @ rows[choices].transpose(0, 2, 1), atol=1e-12)
