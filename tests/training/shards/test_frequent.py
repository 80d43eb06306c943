from collections import Counter

import numpy as np

from textcat.training.shards.frequent import Frequent


def keyed(numbers):
    return np.random.default_rng(0).integers(2**64, size=10**6, dtype=np.uint64)[numbers]


def test_no_count_falls_short_by_more_than_the_bound():
    random, frequent, truth = np.random.default_rng(1), Frequent(500), Counter()
    for bundle in range(40):
        # The later bundles have common keys of their own.
        numbers = random.zipf(1.2, 2000) % 400_000 + 400_000 * (bundle >= 30)
        keys, counts = np.unique(keyed(numbers), return_counts=True)
        frequent.add(keys, counts, bundle)
        truth.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
    keys, counts, origins = frequent.commonest(10**6)
    assert len(keys) < 2000 < len(truth) / 5
    found = Counter(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
    assert all(0 <= truth[key] - found[key] <= 2 * truth.total() / 500 for key in truth)
    assert keys[0] == keyed(1)
    assert origins[keys == keyed(400_001)] == 30
