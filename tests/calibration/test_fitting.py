"""Labels are drawn from known probabilities, which a calibrator must then recover."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

from textcat.calibration.fitting import fit_calibrator
from textcat.data.scores import Scores

ROWS, LABELS = 5000, 5


@pytest.fixture
def generator():
    return np.random.default_rng(0)


@pytest.fixture
def scores(generator):
    return generator.normal(size=(ROWS, LABELS)).astype(np.float32)


@pytest.fixture
def unknown(generator):
    return generator.random(ROWS, np.float32)


def calibration_error(found, true):
    """The gap between confidence and the best label's true probability, in ten bins."""
    best = found.argmax(axis=1)
    confidence, chance = found.max(axis=1), true[np.arange(len(true)), best]
    return np.abs(np.bincount((confidence * 10).astype(int), confidence - chance)).sum() / len(true)


def calibrated(scores, unknown, truth, multi_label=False, weights=None):
    weights = np.ones(len(scores)) if weights is None else weights
    truth = sparse.csr_array(truth.astype(np.float32))
    calibrator = fit_calibrator(Scores(scores), unknown, truth, weights, multi_label)
    return calibrator.probabilities(scores, unknown)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1e3, 0), (1, 50)])
def test_a_temperature_is_recovered_whatever_the_scores_unit(
    generator, scores, unknown, scale, shift
):
    true = softmax(3 * scores.astype(float), axis=1)
    found = calibrated(scale * scores + shift, unknown, generator.multinomial(1, true))
    assert calibration_error(found, true) < 0.02


def test_unknown_words_can_flatten_the_probabilities(generator, scores, unknown):
    true = softmax(scores.astype(float) * np.exp(2 - 3 * unknown)[:, None], axis=1)
    found = calibrated(scores, unknown, generator.multinomial(1, true))
    for rows in (unknown < 0.25, unknown > 0.75):
        assert found[rows].max(axis=1).mean() == pytest.approx(
            true[rows].max(axis=1).mean(), abs=0.04
        )


def test_poor_scores_and_unknown_words_lower_the_confidence(generator, scores):
    unknown = generator.random(ROWS, np.float32) / 10
    truth = generator.multinomial(1, softmax(3 * scores.astype(float), axis=1))
    calibrator = fit_calibrator(
        Scores(scores), unknown, sparse.csr_array(truth), np.ones(ROWS), False
    )
    usual = calibrator.probabilities(scores, unknown).max(axis=1).mean()
    assert calibrator.probabilities(scores - 1, unknown).max(axis=1).mean() < usual - 0.01
    assert calibrator.probabilities(scores, unknown + 0.2).max(axis=1).mean() < usual - 0.1


def test_probabilities_keep_the_order_of_the_scores(generator, scores, unknown):
    found = calibrated(
        scores, unknown, generator.multinomial(1, softmax(scores.astype(float), axis=1))
    )
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(found.argsort(axis=1), scores.argsort(axis=1))


def test_a_sigmoid_is_recovered(generator, scores, unknown):
    true = expit(2 * scores - 1 - unknown[:, None])
    found = calibrated(scores + 7, unknown, generator.random(true.shape) < true, multi_label=True)
    assert np.abs(found - true).mean() < 0.01


def test_a_few_right_answers_do_not_give_certainty(scores, unknown):
    truth = np.eye(LABELS)[scores[:8].argmax(axis=1)]
    assert 0.6 < calibrated(scores[:8], unknown[:8], truth).max(axis=1).mean() < 0.97


def test_scores_that_say_nothing_give_even_probabilities(generator, scores, unknown):
    truth = np.eye(LABELS)[generator.integers(LABELS, size=ROWS)]
    assert calibrated(scores, unknown, truth).max(axis=1).mean() < 1 / LABELS + 0.03


def test_rows_count_by_their_weight(generator, scores, unknown):
    true = softmax(3 * scores.astype(float), axis=1)
    truth, is_noise = generator.multinomial(1, true), np.arange(ROWS) % 2 == 0
    truth[is_noise] = generator.permutation(truth[is_noise])
    found = calibrated(scores, unknown, truth, weights=np.where(is_noise, 1e-6, 1))
    assert calibration_error(found, true) < 0.02
