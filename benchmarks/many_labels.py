"""Tens of thousands of labels: library subjects beside Omikuji, and a made-up catalogue."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import textcat
from benchmarks import synthetic
from benchmarks.effort import Effort
from benchmarks.footprint import MB, in_fresh_process, measure
from benchmarks.races import duration
from benchmarks.tables import print_table
from benchmarks.timing import timed
from textcat import Corpus

_BEST = 5
_HEADINGS = "Precision at 1", "nDCG at 5", "Training", "A text", "File (MB)", "Peak (MB)"

Rank = Callable[[Sequence[str]], list[list[Any]]]
Train = Callable[[Corpus, Path], Rank]
"""Leaves the model's files in a folder."""


def many_labels(effort: Effort, with_peers: bool) -> None:
    print_table("Many labels", ["Corpus", "System", *_HEADINGS], _rows(effort, with_peers))


def _rows(effort: Effort, with_peers: bool) -> Iterator[list[object]]:
    subjects, sets = partial(effort.load, "tib_gnd"), partial(synthetic.label_sets, effort)
    runs = [("tib_gnd", "textcat", subjects, _textcat)]
    if with_peers:
        runs += [
            ("tib_gnd", f"Omikuji, {name}", subjects, partial(_omikuji, trees))
            for trees, name in ((1, "one tree"), (3, "three trees"))
        ]
    runs += [
        ("cooking's sets", "textcat", sets, _textcat),
        ("cooking's sets", '`method="svm"`', sets, partial(_textcat, method="svm")),
        ("200,000 products", "textcat", partial(_catalogue, effort.rows(200_000)), _textcat),
    ]
    for corpus, system, source, train in runs:
        yield [corpus, system, *in_fresh_process(_run, source, train)]


def _run(source: Callable[[str], Corpus], train: Train) -> list[object]:
    corpus, test = source("train"), source("test")
    with TemporaryDirectory() as folder:
        rank, cost = measure(lambda: train(corpus, Path(folder)))
        size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    rank(test.texts[:100])
    rankings, seconds = timed(lambda: rank(test.texts))
    truths = [set(each) if isinstance(each, list) else {each} for each in test.labels]
    hits = np.array(
        [[label in true for label in own] for own, true in zip(rankings, truths, strict=True)]
    )
    gains = 1 / np.log2(np.arange(_BEST) + 2)
    ndcg = hits @ gains / np.cumsum(gains)[[min(len(true), _BEST) - 1 for true in truths]]
    times = duration(cost.seconds), duration(seconds / len(test))
    return [
        100 * hits[:, 0].mean(),
        100 * ndcg.mean(),
        *times,
        round(size / MB),
        f"{cost.peak:,.0f}",
    ]


def _textcat(corpus: Corpus, folder: Path, **options: Any) -> Rank:
    model = textcat.train(corpus, **options)
    model.save(folder / "model")
    return lambda texts: [
        [each.label for each in answer.ranking]
        for answer in model.classify_many(texts, top_k=_BEST)
    ]


def _omikuji(trees: int, corpus: Corpus, folder: Path) -> Rank:
    import omikuji
    from sklearn.feature_extraction.text import TfidfVectorizer

    def pairs(matrix: Any) -> Iterator[list[tuple[int, float]]]:
        for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
            yield list(
                zip(
                    matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True
                )
            )

    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
    vectors = vectorizer.fit_transform(corpus.texts).sorted_indices()
    labels = sorted({label for own in corpus.labels for label in own})
    numbers = {label: str(number) for number, label in enumerate(labels)}
    with (folder / "rows.txt").open("w") as file:
        print(*vectors.shape, len(labels), file=file)
        for own, row in zip(corpus.labels, pairs(vectors), strict=True):
            print(
                ",".join(map(numbers.__getitem__, own)),
                *(f"{t}:{v:.6f}" for t, v in row),
                file=file,
            )
    settings = omikuji.Model.default_hyper_param()
    settings.n_trees = trees
    model = omikuji.Model.train_on_data(str(folder / "rows.txt"), settings)
    (folder / "rows.txt").unlink()
    model.save(str(folder / "model"))
    return lambda texts: [
        [labels[number] for number, _ in model.predict(row, top_k=_BEST)]
        for row in pairs(vectorizer.transform(texts).sorted_indices())
    ]


def _catalogue(products: int, split: str) -> Corpus:
    """Return two texts for each product, or some to test on.

    A product has five words, three of them its family's. A text has four, and four at random.
    """
    made, chance = random.Random(0), random.Random(split)
    words = ["".join(made.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(50_000)]
    families = [made.sample(words, 3) for _ in range(products // 50 + 1)]
    own = [families[number // 50] + made.sample(words, 2) for number in range(products)]
    numbers = (
        [*range(products)] * 2 if split == "train" else chance.choices(range(products), k=5000)
    )
    texts = [" ".join(chance.sample(own[n], 4) + chance.sample(words[:2000], 4)) for n in numbers]
    return Corpus(texts, [f"product {number}" for number in numbers])
