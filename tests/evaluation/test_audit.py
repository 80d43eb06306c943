import json
import random

import pytest

import textcat

TOPICS = {
    "billing": ["invoice", "charge", "receipt", "payment", "card", "tax"],
    "login": ["password", "username", "locked", "reset", "code", "signin"],
    "shipping": ["parcel", "courier", "late", "tracking", "box", "delivery"],
}


def written_about(topics, seed=0):
    """A distinct text for each list of topics."""
    choose = random.Random(seed).sample
    return [
        " ".join([*(word for topic in row for word in choose(TOPICS[topic], 3)), f"n{number}"])
        for number, row in enumerate(topics)
    ]


@pytest.fixture
def clean():
    labels = [*TOPICS] * 40
    return written_about([label] for label in labels), labels


def test_clean_rows_give_no_findings(clean):
    findings = textcat.audit(*clean).to_dict()
    assert findings.pop("overlap")["neighbor_error"] == 0
    del findings["near_repeats"]  # These texts are made from a few words.
    assert findings == {
        "rows": 120,
        "suspects": [],
        "conflicts": [],
        "duplicates": [],
        "confused": [],
        "warnings": [],
    }


@pytest.mark.parametrize("method", ["svm", "rocchio", "knn"])
def test_swapped_labels_are_found_and_put_right(clean, method):
    texts, labels = clean
    labels[0], labels[50] = "login", "billing"
    suspects = textcat.audit(texts, labels, method=method).suspects
    assert {(s.row, s.id, s.text, s.label, s.suggested_label) for s in suspects} == {
        (0, 0, texts[0], "login", "billing"),
        (50, 50, texts[50], "billing", "shipping"),
    }
    assert 1 >= suspects[0].confidence >= suspects[1].confidence > 0.5


def test_a_corpus_keeps_its_rows_ids_and_integer_labels(clean):
    texts, names = clean
    labels = [[*TOPICS].index(name) for name in names]
    labels[3] = 2
    corpus = textcat.Corpus(texts, labels, [f"T{n}" for n in range(120)], range(2, 122))
    (suspect,) = json.loads(json.dumps(textcat.audit(corpus).to_dict()))["suspects"]
    assert [suspect[key] for key in ("row", "id", "label", "suggested_label")] == [5, "T3", 2, 0]


def test_repeats_are_told_apart_by_their_labels(clean):
    texts, labels = clean
    texts += [texts[0].upper() + ".", texts[1], texts[1], "...", "--"]
    labels += ["billing", "login", "shipping", "login", "billing"]
    with pytest.warns(textcat.TextcatWarning, match="could not be checked: 123, 124"):
        audit = textcat.audit(texts, labels)
    assert [(d.text, d.label, d.rows) for d in audit.duplicates] == [
        (texts[0], "billing", [0, 120]),
        (texts[1], "login", [1, 121]),
    ]
    assert [(c.rows, c.labels) for c in audit.conflicts] == [
        ([1, 121, 122], ["login", "login", "shipping"])
    ]
    assert [suspect.row for suspect in audit.suspects] == [122]


def test_two_names_for_one_topic_are_confused(clean):
    texts, labels = clean
    labels[::6] = ["payments"] * 20
    (pair,) = textcat.audit(texts, labels).confused
    assert pair.labels == ["billing", "payments"]
    assert pair.share == sum(pair.mistaken) / 40 > 0.25


def test_a_missing_and_a_stray_label_are_found_in_lists():
    labels = [
        ["billing"],
        ["login"],
        ["shipping"],
        ["billing", "login"],
        ["login", "shipping"],
    ] * 60
    texts = written_about(labels)
    labels[0], labels[3] = ["billing", "shipping"], ["login"]
    audit = textcat.audit([*texts, texts[4]], [*labels, ["shipping", "login"]])
    assert {s.row: (s.label, s.suggested_label) for s in audit.suspects} == {
        0: (["billing", "shipping"], ["billing"]),
        3: (["login"], ["billing", "login"]),
    }
    assert [(d.rows, d.label) for d in audit.duplicates] == [([4, 300], ["login", "shipping"])]


def test_repeats_are_found_where_no_row_can_be_held_out():
    texts, labels = ["refund my invoice"] * 9 + ["parcel is late"], ["billing"] * 9 + ["shipping"]
    with pytest.warns(textcat.TextcatWarning, match="could not be checked: 0, 1, .* and 2 more"):
        audit = textcat.audit(texts, labels)
    assert [duplicate.rows for duplicate in audit.duplicates] == [list(range(9))]
    assert audit.suspects == audit.confused == []


def test_findings_do_not_depend_on_the_order_of_rows_or_on_threads(support):
    reverse = textcat.Corpus(support.texts[::-1], support.labels[::-1], support.ids[::-1])
    one, other = textcat.audit(support, threads=1), textcat.audit(reverse, threads=2)
    assert [s.id for s in one.suspects] == [s.id for s in other.suspects] != []
    assert one.confused == other.confused


def test_progress_rises_to_the_end(clean):
    shares = []
    textcat.audit(*clean, threads=1, progress=lambda _, share: shares.append(share))
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < shares[-2] < shares[-1] == 1


def test_a_misspelt_option_is_refused(clean):
    with pytest.raises(textcat.OptionError, match="ngrams"):
        textcat.audit(*clean, ngram=1)


def test_the_top_suspects_of_banking77_are_its_swapped_rows(shared):
    corpus = textcat.read(shared / "corpora" / "banking77" / "train.jsonl.gz")
    generator, labels = random.Random(0), list(corpus.labels)
    names, swapped = set(labels), generator.sample(range(len(labels)), len(labels) // 20)
    for row in swapped:
        labels[row] = generator.choice(sorted(names - {labels[row]}))
    found = [suspect.row in swapped for suspect in textcat.audit(corpus.texts, labels).suspects]
    assert sum(found[:100]) >= 95
    assert sum(found) >= 0.9 * len(swapped)
