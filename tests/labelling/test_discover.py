from collections import Counter
from itertools import product

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import textcat
from textcat.features.geometry import clusters, unit
from textcat.features.pool import Pool

pytestmark = pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")


def leader(topic, corpus):
    return Counter(corpus.labels[row] for row in topic.rows).most_common(1)[0][0]


def test_topics_share_out_the_rows_and_describe_themselves():
    things = ["red", "blue", "green", "small", "large", "heavy"]
    pool = [f"the parcel is late, {each}" for each in things] * 2 + [""]
    pool += [f"reset the password, {each}" for each in things]
    large, small = topics = textcat.discover(pool, 2)
    assert (large.rows, small.rows) == (list(range(12)), list(range(13, 19)))
    assert (large.share, large.covered) == (pytest.approx(2 / 3), None)
    assert "password" in " ".join(small.terms[:2])
    assert set(small.texts) < set(pool[13:])
    assert "password" in str(topics)
    assert topics.to_dict()["topics"][1]["rows"] == small.rows


def test_a_sample_keeps_a_common_text_and_its_share(monkeypatch):
    monkeypatch.setattr("textcat.features.pool.MOST_TEXTS", 200)
    rare = [f"reset password {''.join(word)}" for word in product("bcdfghjklm", repeat=3)]
    topics = textcat.discover(["parcel late"] * 1000 + rare, 5)
    assert any(0 in topic.rows for topic in topics)
    sample = Pool.of(["parcel late"] * 1000 + rare, "pool", seed=0)
    assert sample.estimated_rows().sum() == pytest.approx(2000, rel=0.1)


def test_one_text_is_one_topic():
    assert [topic.rows for topic in textcat.discover(["lonely text"])] == [[0]]


@pytest.mark.parametrize("calibrate", [True, False])
def test_the_label_that_a_model_lacks_comes_first(support, calibrate):
    model = textcat.train(support, label_map={"shipping": None}, calibrate=calibrate)
    topics = textcat.discover(support, model=model)
    assert leader(topics[0], support) == "shipping"
    assert [topic.covered for topic in topics] == sorted(topic.covered for topic in topics)
    assert topics[-1].label == leader(topics[-1], support)


def test_an_encoder_finds_the_categories(support, encoder):
    topics = textcat.discover(support, 12, encoder=encoder)
    assert len({leader(topic, support) for topic in topics}) >= 7


def test_clusters_are_those_of_wards_method():
    generator = np.random.default_rng(0)
    centres = generator.normal(size=(5, 20))
    vectors = unit(centres[generator.integers(5, size=200)] + generator.normal(size=(200, 20)) / 2)
    numbers = np.empty(200)
    for number, rows in enumerate(clusters(vectors, 5)):
        numbers[rows] = number
    assert adjusted_rand_score(numbers, AgglomerativeClustering(5).fit_predict(vectors)) == 1
