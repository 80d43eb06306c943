"""Fields beside the text, and labels with parents."""

import statistics
import timeit
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from hiclass import LocalClassifierPerParentNode
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer
from sklearn.svm import LinearSVC

import textcat
from benchmarks.corpora import column, load
from benchmarks.tables import print_table

_SEPARATOR = " > "
# Each corpus's numbers, categories and short texts, and whether its labels are paths.
_CORPORA: dict[str, tuple[list[str], list[str], list[str], bool]] = {
    "kickstarter": (["goal", "days"], ["country", "currency", "category"], [], False),
    "cve_severity": (["n_references", "n_products"], ["assigner", "vendor", "cwe"], [], False),
    "mwpd_products": ([], [], ["site_category"], True),
    "trec50_tree": ([], [], [], True),
}


def fields(with_peers: bool) -> None:
    models = {name: _train(name) for name in _CORPORA}
    headings = ["Corpus", "Text alone", "textcat", *["scikit-learn", "HiClass"] * with_peers]
    rows = ([*_accuracies(name, model, with_peers)] for name, model in models.items())
    print_table("Fields and taxonomies (% right)", headings, rows)
    print_table(
        "Falling back to a parent, with `target_precision=0.95`",
        [
            "Corpus",
            "Answered without (%)",
            "Answered with (%)",
            "Points more",
            "Precision with (%)",
        ],
        (_falling_back(name, models[name]) for name in _CORPORA if _CORPORA[name][3]),
    )
    print_table(
        "One short text", ["Fields", "µs", "Times as long"], _one_text(models["kickstarter"])
    )


def _fields(name: str, split: str) -> dict[str, list[Any]] | None:
    names = [field for kind in _CORPORA[name][:3] for field in kind]
    return {field: column(name, split, field) for field in names} or None


def _train(name: str, *, flat: bool = False) -> textcat.Model:
    hierarchy = _SEPARATOR if _CORPORA[name][3] and not flat else None
    return textcat.train(load(name, "train"), fields=_fields(name, "train"), hierarchy=hierarchy)


def _right(name: str, guesses: Sequence[Any]) -> float:
    return 100 * float(np.mean(np.array(guesses) == np.array(load(name, "test").labels)))


def _accuracies(name: str, model: textcat.Model, with_peers: bool) -> Iterator[object]:
    train, test = load(name, "train"), load(name, "test")
    yield from (name, _right(name, textcat.train(train).predict(test.texts)))
    yield _right(name, model.predict(test.texts, fields=_fields(name, "test")))
    if not with_peers:
        return
    numbers, categories, phrases, is_tree = _CORPORA[name]
    transformer = ColumnTransformer(
        [
            *((each, TfidfVectorizer(sublinear_tf=True), each) for each in ["text", *phrases]),
            ("numbers", QuantileTransformer(), numbers),
            ("categories", OneHotEncoder(handle_unknown="ignore"), categories),
        ],
        sparse_threshold=1,
    )
    known, asked = (
        pd.DataFrame({"text": load(name, split).texts, **(_fields(name, split) or {})}).fillna(
            dict.fromkeys([*categories, *phrases], "")
        )
        for split in ("train", "test")
    )
    yield _right(
        name, make_pipeline(transformer, LinearSVC()).fit(known, train.labels).predict(asked)
    )
    if not is_tree:
        yield "–"
        return
    tree = make_pipeline(transformer, LocalClassifierPerParentNode(LinearSVC()))
    paths = tree.fit(known, [str(label).split(_SEPARATOR) for label in train.labels]).predict(asked)
    yield _right(name, [_SEPARATOR.join(filter(None, path)) for path in paths])


def _falling_back(name: str, model: textcat.Model) -> list[object]:
    test, fields = load(name, "test"), _fields(name, "test")
    flat, tree = (
        each.with_options(target_precision=0.95).classify_many(test.texts, fields=fields)
        for each in (_train(name, flat=True), model)
    )
    without, answered = (
        100 * float(np.mean([not p.abstained for p in each])) for each in (flat, tree)
    )
    right = [
        f"{label}{_SEPARATOR}".startswith(f"{answer.label}{_SEPARATOR}")
        for answer, label in zip(tree, test.labels, strict=True)
        if not answer.abstained
    ]
    return [name, without, answered, answered - without, 100 * float(np.mean(right))]


def _one_text(model: textcat.Model) -> list[list[object]]:
    """The titles of the test rows, each with its own five values, in alternating rounds."""
    texts = [text.partition("\n")[0] for text in load("kickstarter", "test").texts]
    records = pd.DataFrame(_fields("kickstarter", "test")).to_dict("records")
    plain, rows = (
        textcat.train(load("kickstarter", "train")),
        list(zip(texts, records, strict=True)),
    )
    jobs = (
        lambda: [plain.classify(text) for text, _ in rows],
        lambda: [model.classify(text, fields=values) for text, values in rows],
    )
    rounds = [
        [timeit.timeit(job, number=3) / 3 / len(rows) * 1e6 for job in jobs] for _ in range(9)
    ]
    without, with_five = map(statistics.median, zip(*rounds, strict=True))
    return [["None", without, "1"], ["Five", with_five, f"{with_five / without:.2f}"]]
