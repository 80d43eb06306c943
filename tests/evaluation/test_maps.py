import json
import random
from dataclasses import asdict

import numpy as np
import pytest

import textcat
from textcat.data.arguments import as_corpus
from textcat.evaluation.evaluate import evaluate_rows
from textcat.evaluation.html.maps import label_maps
from textcat.options.common import Minimums


def maps_of(model, texts, labels=None):
    return label_maps(model, *evaluate_rows(model, as_corpus(texts, labels), None, Minimums()))


def sizes(drawing):
    return {cloud.label: len(cloud.right) + len(cloud.wrong) for cloud in drawing.clouds}


def topics(count, rows):
    """Each label borrows words from the next."""
    generator = random.Random(rows)
    labels = [row % count for row in range(rows)]
    words = ([label + (generator.random() < 0.3) for _ in range(5)] for label in labels)
    return [" ".join(f"w{word}" for word in text) for text in words], labels


def test_it_shows_each_text_as_the_model_answered_it(model, unseen):
    drawing = maps_of(model, unseen)[0]
    answers = zip(model.classify_many(unseen.texts), unseen.labels, strict=True)
    pairs = [(a.ranking[0].label, label) for a, label in answers if a.reason != "no_known_terms"]
    assert sum(sizes(drawing).values()) == len(pairs)
    assert sum(len(cloud.wrong) for cloud in drawing.clouds) == sum(a != b for a, b in pairs)
    points = np.array([point for cloud in drawing.clouds for point in cloud.right + cloud.wrong])
    assert (points.min(axis=0).tolist(), points.max(axis=0).tolist()) == ([0, 0], [1000, 1000])


def test_two_labels_lie_apart_on_a_line():
    (drawing,) = maps_of(textcat.train(*topics(2, 100), calibrate=False), *topics(2, 80))
    lower, upper = sorted(drawing.clouds, key=lambda cloud: cloud.centre)
    assert drawing.dimensions == 1
    assert max(lower.right) < min(upper.right)


def test_many_labels_get_close_ups_within_a_bounded_size():
    model = textcat.train(*topics(120, 1200), method="rocchio", calibrate=False)
    overview, *close_ups = maps = maps_of(model, *topics(120, 12_000))
    assert (overview.title, len(close_ups)) == ("The 80 commonest labels", 12)
    for drawing in close_ups:
        first, *rivals = map(int, sizes(drawing))
        assert {abs(rival - first) for rival in rivals} == {1}
    assert len(json.dumps(list(map(asdict, maps)))) < 80_000


def test_a_text_with_several_labels_is_drawn_once(tagger, unseen_tagged):
    drawing = maps_of(tagger, unseen_tagged)[0]
    assert sum(sizes(drawing).values()) == sum(map(bool, unseen_tagged.labels))


@pytest.mark.parametrize(
    ("texts", "labels", "expected"),
    [
        (["w0", "w2"], [0, 2], [{"0": 1, "2": 1}]),
        (["w0", "w1"], [0, 0], []),
        (["w0", "w0"], [0, 1], []),
        (["w0", "?"], [0, 1], []),
    ],
)
def test_a_tiny_file_has_a_map_if_anything_can_be_told_apart(texts, labels, expected):
    model = textcat.train(*topics(3, 30), calibrate=False)
    assert list(map(sizes, maps_of(model, texts, labels))) == expected
