"""The systems that textcat is measured against, each at its best fair settings."""

import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fasttext
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

from textcat import Corpus


def on_words(classifier: Any = None) -> Pipeline:
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), classifier or LinearSVC())


def on_words_and_characters() -> Pipeline:
    """scikit-learn's default tokeniser fails outside Latin scripts, and this mends that."""
    characters = TfidfVectorizer(
        sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5), min_df=2
    )
    return make_pipeline(make_union(TfidfVectorizer(sublinear_tf=True), characters), LinearSVC())


def calibrated(method: str = "sigmoid") -> Pipeline:
    return on_words(CalibratedClassifierCV(LinearSVC(), method=method, cv=3, ensemble=False))


class FastText:
    """50 epochs on words or 25 on word pairs, over shuffled, lower-cased, split text."""

    def __init__(self, corpus: Corpus, *, pairs: bool) -> None:
        label_sets = [each if isinstance(each, list) else [each] for each in corpus.labels]
        self.labels = sorted({label for labels in label_sets for label in labels})
        numbers = {label: number for number, label in enumerate(self.labels)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            self.write(
                corpus.texts, [[numbers[label] for label in own] for own in label_sets], path
            )
            self.model = self.train(path, epochs=25 if pairs else 50, pairs=pairs)

    @classmethod
    def write(cls, texts: Sequence[str], label_sets: Sequence[Sequence[Any]], path: Path) -> None:
        lines = [
            " ".join([*(f"__label__{label}" for label in labels), line])
            for labels, line in zip(label_sets, cls.prepare(texts), strict=True)
        ]
        random.Random(0).shuffle(lines)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    @staticmethod
    def train(path: Path, *, epochs: int, pairs: bool) -> Any:
        # With fewer than 11 threads it leaves part of its matrix unset, and can stop with NaN.
        return fasttext.train_supervised(
            str(path), epoch=epochs, wordNgrams=1 + pairs, lr=1.0, dim=50, thread=11, verbose=0
        )

    @staticmethod
    def prepare(texts: Sequence[str]) -> list[str]:
        return [" ".join(re.sub(r"([.!?,'/()\"])", r" \1 ", t.lower()).split()) for t in texts]

    def predict(self, texts: Sequence[str]) -> list[Any]:
        return self.predict_prepared(self.prepare(texts))

    def predict_prepared(self, lines: list[str]) -> list[Any]:
        answers, _ = self.model.predict(lines)
        return [self.labels[int(best.removeprefix("__label__"))] for (best,) in answers]
