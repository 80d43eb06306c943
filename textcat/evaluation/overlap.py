"""How much the labels overlap, from the error of the nearest neighbour (Cover and Hart 1967).

With endless data, that error P and the lowest possible error P* of c labels obey

    P* ≤ P ≤ P*(2 − c·P*/(c − 1))
"""

import math

import numpy as np

from textcat.evaluation.findings import Overlap
from textcat.features.matrix import unit_rows
from textcat.features.terms.vocabulary import Vocabulary
from textcat.options.common import FeatureOptions
from textcat.predictors.search import Index
from textcat.training.training_set import TrainingSet

_MOST_STORED, _MOST_ASKED, _FEWEST_ASKED = 30_000, 2_000, 20
# Entropy weights have seen the labels, and would draw each text towards those with its own.
_FEATURES = {"idf": "smooth", "ngrams": 1, "subwords": False}
_CAVEAT = (
    "The floor holds only for endless data. On sparse text a model often errs less, so it is "
    "no limit to accuracy: use it to compare ways of labelling the same texts."
)


def estimate_overlap(training_set: TrainingSet, seed: int) -> Overlap | None:
    """The labels' overlap. None for lists of labels, and where too few texts share a word."""
    examples, random = training_set.examples, np.random.default_rng(seed)
    if examples.label_set.multi_label:
        return None
    # A text's copy would always be its neighbour. A random copy stays, so no label is favoured.
    order = random.permutation(len(examples))
    firsts = np.unique(training_set.counts.fingerprints[order], return_index=True)[1]
    rows = order[np.sort(firsts)[:_MOST_STORED]]
    if len(rows) < _FEWEST_ASKED:
        return None
    targets = examples.targets[rows]
    vocabulary = Vocabulary.fit(training_set.counts, rows, targets, FeatureOptions.parse(_FEATURES))
    vectors = unit_rows(vocabulary.features(rows)[0].expanded())
    nearest, similarities = Index.of(vectors).nearest(vectors[:_MOST_ASKED], 2)
    asked = np.arange(len(nearest))
    other = (nearest[:, 0] == asked).astype(int)
    wrong = targets.indices[nearest[asked, other]] != targets.indices[asked]
    wrong = wrong[similarities[asked, other] > 0]
    if len(wrong) < _FEWEST_ASKED:
        return None
    error = float(wrong.mean())
    return Overlap(error, error_floor(error, len(examples.label_set)), len(wrong), _CAVEAT)


def error_floor(neighbor_error: float, labels: int) -> float:
    chance = (labels - 1) / labels
    return chance * (1 - math.sqrt(max(0.0, 1 - neighbor_error / chance)))
