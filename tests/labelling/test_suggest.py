import tracemalloc
from itertools import product

import numpy as np
import pytest

import textcat
from textcat.data.corpus import take
from textcat.features.encoder.cache import EmbeddingCache, pool_embeddings

pytestmark = pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")


def test_with_a_model_they_are_hard_cases(support, few):
    model = textcat.train(few)
    rows = textcat.suggest(support, 40, model=model)
    is_right = np.array(model.predict(support.texts)) == support.labels
    assert len(set(rows)) == 40
    assert is_right[rows].mean() < is_right.mean() - 0.15
    assert not {support.texts[row] for row in rows} & set(few.texts)


def test_without_a_model_they_cover_small_topics_too():
    fillers = ["".join(letters) for letters in product("bcdfg", "aeiou", "klmnp")]
    large = [f"where is my parcel {word}" for word in fillers]
    small = [
        f"{topic} {word}" for topic in ("reset password", "cancel plan") for word in fillers[:8]
    ]
    pool = large + small
    assert {pool[row].split()[0] for row in textcat.suggest(pool, 3)} == {
        "where",
        "reset",
        "cancel",
    }


@pytest.mark.parametrize("kind", ["typical", "doubtful", "random"])
def test_nothing_is_suggested_twice(model, kind):
    pool = ["Order 1 is late", "order 22 is  LATE", "", "?!", "wrong fee", "no login", "wrong fee"]
    arguments = {"model": model if kind == "doubtful" else None, "random": kind == "random"}

    def suggested(exclude):
        rows = textcat.suggest(pool, 10, exclude=exclude, **arguments)
        return sorted(pool[row][-3:].lower() for row in rows)

    assert suggested([]) == ["ate", "fee", "gin"]
    assert suggested(np.array([1, 6])) == suggested(["order 3 is late", 4]) == ["gin"]
    assert suggested(range(7)) == []


def test_texts_that_differ_only_in_markup_are_repeats():
    pool = [f"<p><{tag}>{text}</{tag}></p>" for text in ("late box", "big fee") for tag in "biu"]
    assert len(textcat.suggest(pool, 6)) == 2


def test_a_long_text_is_known_by_the_start_that_a_sheet_holds():
    assert textcat.suggest([long := "word and more " * 2000], exclude=[long[:20_000]]) == []


def test_two_sure_labels_are_no_doubt(tagger, unseen_tagged):
    rows = textcat.suggest(unseen_tagged, 10, model=tagger)
    pairs = zip(tagger.predict(unseen_tagged.texts), unseen_tagged.labels, strict=True)
    is_right = np.array([set(given) == set(true) for given, true in pairs])
    assert is_right[rows].mean() < is_right.mean()


def test_a_random_sample_follows_how_often_texts_occur():
    pool = ["common"] * 90 + [f"rare {letter}" for letter in "abcdefghij"]
    firsts = [textcat.suggest(pool, 1, random=True, seed=seed)[0] for seed in range(200)]
    assert 0.8 < np.mean(np.array(firsts) < 90) < 0.97


def test_a_pool_is_embedded_once_for_all_rounds(support, encoder):
    pool, before = [f"{text} once" for text in support.texts], pool_embeddings.additions
    rows = textcat.suggest(pool, 20, encoder=encoder)
    assert pool_embeddings.additions == before + len(pool)
    labelled = [pool[row] for row in rows], take(support, rows).labels
    model = textcat.train(*labelled, unlabelled=pool, encoder=encoder)
    textcat.suggest(pool, 20, model=model)
    assert pool_embeddings.additions == before + len(pool)


def test_kept_embeddings_pass_between_processes_and_damage_is_passed_over():
    first, second = EmbeddingCache(), EmbeddingCache()
    vectors = {f"text {n}": np.full(3, n, np.float32) for n in range(2000)}
    first.add("encoder", vectors)
    for damaged in b"", b"junk", first.to_bytes()[:-5]:
        second.load(damaged)
    assert second.find("encoder", vectors) == {}
    second.load(first.to_bytes())
    assert {text: v[0] for text, v in second.find("encoder", vectors).items()} == {
        text: v[0] for text, v in vectors.items()
    }
    assert second.find("another", vectors) == {}


@pytest.mark.slow
def test_a_stream_of_texts_is_never_held_whole():
    words = ["".join(letters) for letters in product("bcdfghjklm", "aeiou", "nprst")]
    stream = (f"{a} {b} {c} {'filler ' * 70}" for a, b, c in product(words, words, words[:8]))
    tracemalloc.start()
    rows = textcat.suggest(stream, 5, random=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(rows) > 100_000
    assert peak < 80e6  # The texts take 280 MB.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n cannot be 0"),
        ({"n": 5001}, "the most is 5,000"),
        ({"exclude": [2]}, "the pool has 2 texts"),
        ({"exclude": [True, False]}, "positions in the pool, or texts"),
        ({"model": "model.textcat"}, "textcat.load"),
        ({"model": "model.textcat", "random": True}, "textcat.load"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(textcat.TextcatError, match=message):
        textcat.suggest(["one text", "another"], **arguments)
