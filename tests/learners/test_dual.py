import numpy as np
import pytest

import textcat


@pytest.mark.parametrize("method", ["svm", "least_squares", "logistic"])
@pytest.mark.parametrize("penalty", [1e-9, 1e9])
@pytest.mark.parametrize("multi_label", [False, True])
def test_extreme_penalties_on_unscaled_counts_stay_finite(method, penalty, multi_label):
    texts = ["refund " * 10_000, "refund", "refund", "late parcel", "parcel", "", "hello"]
    labels = [[label] if multi_label else label for label in "aabbbcc"]
    options = {"method": method, "l2_penalty": penalty, "tf": "raw", "norm": "none"}
    model = textcat.train(texts, labels, calibrate=False, **options)
    assert np.isfinite(model.decision_function(texts)).all()
