"""A quick trial of how well some texts predict some labels, for choices made before training."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.errors import DataError
from textcat.features.terms.counting import count_terms
from textcat.features.terms.vocabulary import Vocabulary
from textcat.learners.protocol import Context, Targets, learn
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array

_FOLDS = 5
# Prototypes take one pass, and give a small label the same chance as a large one.
_OPTIONS = {"method": "rocchio", "ngrams": 1, "idf": "smooth"}
_CLEARLY = 2  # standard errors


class Probe(NamedTuple):
    """Each row's label and the guess of a model that was not trained on it, both as numbers."""

    truth: Array
    guesses: Array

    @classmethod
    def run(cls, texts: Sequence[str], labels: Sequence[Hashable]) -> "Probe":
        """Cross-validate on the rows, of which there should be a thousand at most."""
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        truth = np.array([numbers[label] for label in labels], np.int32)
        try:
            return cls(truth, _guesses(texts, truth, len(numbers)))
        except DataError:  # The texts have no words.
            return cls(truth, np.zeros_like(truth))

    @property
    def accuracies(self) -> Array:
        """1 for each row that was guessed right, and 0 for each other."""
        return np.asarray(self.truth == self.guesses, np.float64)

    @property
    def skill(self) -> "Skill":
        rows, width = len(self.truth), int(self.truth.max(initial=0)) + 1
        if width < 2:
            return Skill(0, 1)
        true, guessed = (np.bincount(each, minlength=width) / rows for each in self)
        chance, right = float(true @ guessed), float(self.accuracies.mean())
        # Two more rows, one right and one wrong, keep a few rows from proving anything.
        likely = (right * rows + 1) / (rows + 2)
        error = math.sqrt(likely * (1 - likely) / rows)
        return Skill((right - chance) / (1 - chance), error / (1 - chance))


class Skill(NamedTuple):
    """Cohen's kappa, which is 0 for guessing and 1 for no errors however many labels there are."""

    kappa: float
    standard_error: float

    @property
    def is_real(self) -> bool:
        return self.kappa > _CLEARLY * self.standard_error

    def is_far_behind(self, other: "Skill") -> bool:
        """Whether this is under half of `other`, by a gap that chance would not explain."""
        noise = _CLEARLY * math.hypot(self.standard_error, other.standard_error)
        return other.is_real and other.kappa - self.kappa > max(noise, other.kappa / 2)


def _guesses(texts: Sequence[str], truth: Array, width: int) -> Array:
    options, rows = Options.parse(_OPTIONS), np.arange(len(truth))
    counts = count_terms(texts, 1, with_subwords=True, threads=1)
    targets = sparse.csr_array((np.ones(len(rows), np.float32), (rows, truth)), (len(rows), width))
    # Dealing each label's rows out in turn keeps its share the same in every fold.
    folds = np.argsort(np.argsort(truth, kind="stable")) % _FOLDS
    guesses = np.zeros_like(truth)
    for fold in np.unique(folds) if len(rows) > 1 else []:
        held_out, kept = rows[folds == fold], rows[folds != fold]
        vocabulary = Vocabulary.fit(counts, kept, targets[kept], options.features)
        known = Targets(targets[kept], np.ones(len(kept)), kept.tolist())
        fit = learn(vocabulary.features(kept)[0], known, options.learner, Context())
        guesses[held_out] = fit.predictor.scores(vocabulary.features(held_out)[0]).argmax(axis=1)
    return guesses
