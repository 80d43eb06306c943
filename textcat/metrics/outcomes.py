"""What a model answered for rows with known labels: the source of every figure and threshold.

A model keeps its held-out outcomes, so that new decision options need no new training.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from textcat.calibration.calibrator import Ranking
from textcat.data.labels import LabelSet, label_dtype
from textcat.data.scores import Scores
from textcat.data.taxonomy import Taxonomy
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.metrics.report import RowSource, SplitKind
from textcat.runtime.arrays import Array, Sparse
from textcat.storage.part import Part, require, require_known

CANDIDATES = 10
"""Among how many of a text's best labels `costs` and `target_recall` choose its one label."""


@dataclass(frozen=True)
class Outcomes:
    source: RowSource
    labels: Array
    """rows × depth: the best labels, best first. The depth is 1 unless a row can have several."""
    probabilities: Array
    unknown: Array
    """The share of each row's words that is unknown, or NOTHING_KNOWN."""
    true_indptr: Array
    true_labels: Array
    """Row i's true labels are true_labels[true_indptr[i]:true_indptr[i + 1]]."""
    fingerprints: Array
    """A hash of each text, by which the rows are found again, as in another version."""
    runners_up: tuple[Array, Array] | None = None
    """Where a row has one label, the next best ones and their probabilities. 0.1.0 kept none."""
    split: SplitKind | None = None
    """How the rows were held out, if they were."""
    period: tuple[str, ...] = ()
    """The days of the first and the last row, if they were held out by time."""
    design_effect: float = 1.0
    """How many of the rows say as much as one independent row, since related rows go alike."""
    repeats: "Outcomes | None" = None
    """The answers for texts of which the model had seen a repeat or a near-repeat.

    Under shuffled folds, these are further answers for some of the rows. Otherwise they are a part
    of the answers here.
    """
    repeat_share: float = 0.0
    is_lone: Array | None = None
    """Beside `repeats`, 1 for each row here that is no repeat."""
    shuffled: "Outcomes | None" = None
    """What shuffled folds gave, where the rows here were held out in another way."""
    taxonomy: Taxonomy | None = None
    paths: Array | None = None
    """With a taxonomy, rows × levels: the probability of each node on the way to the best label."""

    @classmethod
    def of(
        cls,
        source: RowSource,
        ranking: Ranking,
        unknown: Array,
        truth: Sparse,
        fingerprints: Array,
        multi_label: bool,
    ) -> "Outcomes":
        indptr, labels = truth.indptr.astype(np.uint32), truth.indices.astype(np.int32)
        ranked, probabilities, runners_up = ranking.labels, ranking.probabilities, None
        if not multi_label:
            others = ranked[:, 1:].astype(label_dtype(truth.shape[1]))
            runners_up = others, probabilities[:, 1:].astype(np.float32)
            ranked, probabilities = ranked[:, :1].copy(), probabilities[:, :1].copy()
        return cls(source, ranked, probabilities, unknown, indptr, labels, fingerprints, runners_up)

    def with_design_effect(self, clusters: Array) -> "Outcomes":
        """Return these with the design effect of rows that are related within each cluster."""
        misses = self.right[:, 0] - self.right[:, 0].mean()
        cluster_of_row, sizes = np.unique(clusters, return_inverse=True, return_counts=True)[1:]
        if misses.any():
            effect = np.square(np.bincount(cluster_of_row, misses)).sum() / np.square(misses).sum()
        else:  # Nothing shows how alike they go, so each cluster counts once.
            effect = len(self) / len(sizes)
        if 1 < len(sizes) < len(self):  # Few clusters also leave their own spread in doubt.
            from scipy.special import ndtri, stdtrit

            effect *= (
                (stdtrit(len(sizes) - 1, 0.975) / ndtri(0.975)) ** 2 * len(sizes) / (len(sizes) - 1)
            )
        return replace(self, design_effect=max(1.0, float(effect)))

    def candidates(self) -> tuple[Array, Array]:
        """Return all the ranked labels that are kept of each row, and their probabilities."""
        if self.runners_up is None:
            return self.labels, self.probabilities
        labels, probabilities = self.runners_up
        return np.hstack([self.labels, labels]), np.hstack([self.probabilities, probabilities])

    def with_first(self, places: Array) -> "Outcomes":
        """Return these with each row's candidate at `places` as its guess."""
        labels, probabilities = self.candidates()
        rows = np.arange(len(self))
        for table in labels, probabilities:
            table[rows, 0], table[rows, places] = table[rows, places], table[rows, 0]
        runners_up = labels[:, 1:], probabilities[:, 1:]
        paths = self.paths
        if self.taxonomy and paths is not None:
            # Of the other labels' parents, only the candidates' part is known.
            summed = self.taxonomy.path_probabilities(labels[:, 0], Scores(probabilities, labels))
            paths = np.where(places[:, None] > 0, summed, paths)
        return replace(
            self,
            labels=labels[:, :1],
            probabilities=probabilities[:, :1],
            runners_up=runners_up,
            paths=paths,
        )

    def in_taxonomy(self, taxonomy: Taxonomy | None, of_all: Scores | None) -> "Outcomes":
        """Return these with their paths, given the probabilities of all the scored labels."""
        if taxonomy is None or of_all is None:
            return replace(self, taxonomy=taxonomy)
        paths = taxonomy.path_probabilities(self.labels[:, 0], of_all)
        return replace(self, taxonomy=taxonomy, paths=paths)

    @cached_property
    def path_nodes(self) -> Array:
        """rows × levels: the nodes on the way to each row's best label, and -1 past it."""
        assert self.taxonomy is not None
        nodes: Array = self.taxonomy.paths[self.labels[:, 0]]
        return nodes

    @cached_property
    def path_right(self) -> Array:
        """rows × levels: whether each of those is on the way to a true label."""
        assert self.taxonomy is not None
        truth = (self.row_of_truth[:, None] << 32) + self.taxonomy.paths[self.true_labels]
        own = (np.arange(len(self))[:, None] << 32) + self.path_nodes
        right: Array = np.isin(own, truth) & (self.path_nodes >= 0)
        return right

    @property
    def falls_back(self) -> bool:
        """Whether one threshold chooses each row's one answer along its path."""
        return self.paths is not None and self.runners_up is not None

    def rows_with(self, label: int) -> Array:
        """Return a mask of the rows that truly have a label."""
        mask = np.zeros(len(self), bool)
        mask[self.row_of_truth[self.true_labels == label]] = True
        return mask

    def are_true(self, labels: Array) -> Array:
        """Return whether each of these labels, rows × any depth, is one of its row's."""
        truth = (self.row_of_truth << 32) + self.true_labels
        return np.isin((np.arange(len(self))[:, None] << 32) + labels, truth)

    @cached_property
    def row_of_truth(self) -> Array:
        return np.repeat(np.arange(len(self)), np.diff(self.true_indptr))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def answerable(self) -> Array:
        known: Array = self.unknown != NOTHING_KNOWN
        return known

    @cached_property
    def right(self) -> Array:
        """rows × depth: whether each ranked label is one of its row's."""
        return self.are_true(self.labels)

    def threshold_steps(self, depth: int | None = None) -> tuple[Array, Array, Array]:
        """Return each probability at which a falling threshold changes a row's answer.

        With it come the changes there in the counts of answers and of right answers.
        """
        given: Array
        right: Array
        if self.paths is None or not self.falls_back:
            passed, right = self.probabilities[:, :depth], self.right[:, :depth]
            given = np.ones(passed.shape, np.int64)
        else:
            # A deeper node takes its parent's place.
            passed, is_node = self.paths, self.path_nodes >= 0
            given = np.diff(np.ones(passed.shape, np.int64), prepend=0)
            right = np.diff(self.path_right.astype(np.int64), prepend=0) * is_node
        counts = self.answerable[:, None]
        return passed, given * counts, right * counts

    def precision_curve(self, depth: int | None = None) -> tuple[Array, Array, Array]:
        """Every distinct threshold, descending, with how many labels pass it and are right."""
        return summed_by_threshold(
            *(each[self.answerable].ravel() for each in self.threshold_steps(depth))
        )

    def threshold_for(self, precision: float, depth: int | None = None) -> float | None:
        """The lowest threshold that reaches `precision`, if any does.

        The next text is assumed to be wrong, so that a few lucky ones cannot promise much.
        """
        thresholds, passed, right = self.precision_curve(depth)
        copies = len(self) // len(np.unique(self.fingerprints))
        enough = np.flatnonzero(right >= precision * (passed + copies))
        return float(thresholds[enough[-1]]) if len(enough) else None

    def to_part(self) -> Part:
        arrays = {
            "labels": self.labels,
            "probabilities": self.probabilities,
            "unknown": self.unknown,
            "true_bounds": self.true_indptr,
            "true_labels": self.true_labels,
            "fingerprints": self.fingerprints,
        }
        if self.runners_up:
            arrays["other_labels"], arrays["other_probabilities"] = self.runners_up
        if self.paths is not None:
            arrays["paths"] = self.paths
        if self.is_lone is not None:
            arrays["is_lone"] = self.is_lone
        settings: dict[str, Any] = {"split": self.split, "period": list(self.period)}
        settings |= {"design_effect": self.design_effect, "repeat_share": self.repeat_share}
        inner = {"repeats": self.repeats, "shuffled": self.shuffled}
        parts = {name: outcomes.to_part() for name, outcomes in inner.items() if outcomes}
        return Part(self.source, settings, arrays).holding(**parts)

    @classmethod
    def from_part(cls, part: Part, label_set: LabelSet) -> "Outcomes":
        labels, tree = len(label_set), label_set.taxonomy
        require_known(part.kind in get_args(RowSource), "a kind of report")
        ranked = part.indices("labels", np.int32, labels, None, None)
        probabilities = part.array("probabilities", np.float64, *ranked.shape)
        require(ranked.size and 0 <= probabilities.min() <= probabilities.max() <= 1, "bad report")
        truth = part.indices("true_labels", np.int32, labels, None)
        runners_up = None
        if "other_labels" in part.arrays:
            others = part.indices("other_labels", label_dtype(labels), labels, len(ranked), None)
            shares = part.array("other_probabilities", np.float32, *others.shape, within=(0, 1))
            runners_up = others, shares
        elif ranked.shape[1] == 1 and labels == 2:
            runners_up = (1 - ranked).astype(np.uint16), (1 - probabilities).astype(np.float32)
        as_in_0_1: dict[str, Any] = {
            "split": "shuffled" if part.kind == "held_out" else None,
            "period": [],
        }
        part = replace(
            part, settings=as_in_0_1 | {"design_effect": 1.0, "repeat_share": 0.0} | part.settings
        )
        split = part.settings["split"]
        if part.kind == "held_out" or split is not None:
            require_known(split in get_args(SplitKind), "a way of holding rows out")
        inner = {
            name: cls.from_part(part.inner(name), label_set) if name in part.settings else None
            for name in ("repeats", "shuffled")
        }
        return cls(
            part.kind,  # type: ignore[arg-type]
            ranked,
            probabilities,
            part.array("unknown", np.float32, len(ranked)),
            part.indptr("true_bounds", len(ranked), len(truth)),
            truth,
            part.array("fingerprints", np.uint64, len(ranked)),
            runners_up,
            split,
            tuple(part.list_of("period", str)),
            part.real("design_effect", 1, 1e15),
            inner["repeats"],
            part.real("repeat_share", 0, 1),
            part.array("is_lone", np.uint8, len(ranked)) if inner["repeats"] else None,
            inner["shuffled"],
            tree,
            part.array("paths", np.float64, len(ranked), tree.paths.shape[1], within=(0, 1))
            if tree
            else None,
        )


def summed_by_threshold(passed: Array, given: Array, right: Array) -> tuple[Array, Array, Array]:
    """Return each distinct probability, descending, with the sums of the changes up to it."""
    order = np.argsort(-passed, kind="stable")
    ends = np.flatnonzero(np.diff(passed[order], append=-1))
    return passed[order][ends], np.cumsum(given[order])[ends], np.cumsum(right[order])[ends]
