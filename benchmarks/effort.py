"""How much work a run does: all of it, or a sample that only shows that the benchmarks run."""

import random
from dataclasses import dataclass

from benchmarks.corpora import load
from textcat import Corpus


@dataclass(frozen=True)
class Effort:
    sample: int | None = None

    def load(self, name: str, split: str) -> Corpus:
        corpus = load(name, split)
        if self.sample is None:
            return corpus
        rows = random.Random(0).sample(range(len(corpus)), min(self.sample, len(corpus)))
        return Corpus([corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows])

    def repeats(self, wanted: int) -> int:
        return 1 if self.sample else wanted

    def seconds(self, wanted: int) -> int:
        return 1 if self.sample else wanted

    def rows(self, wanted: int) -> int:
        return min(self.sample or wanted, wanted)
