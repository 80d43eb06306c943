"""The confidence that a recurring text has earned, from how its copies were labelled.

If n training rows have the text, numbers aside, and k of them have a label, its probability becomes
(k + a p) / (n + a). p is the calibrator's probability, which counts as much as a rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from textcat.runtime.arrays import Array, Sparse
from textcat.storage.part import Part, require, require_known

_PRIOR_ROWS = 0.125 * 2.0 ** np.arange(10)
_TIE_BREAK = 1e-6


@dataclass(frozen=True)
class RecurringTexts:
    templates: Array
    """Ascending."""
    rows: Array
    """How many training rows have each text."""
    indptr: Array
    labels: Array
    counts: Array
    """These three are a sparse matrix of texts × labels: how many of those rows have the label."""
    prior_rows: float = 1.0

    @classmethod
    def of(cls, templates: Array, targets: Sparse, most: int | None) -> "RecurringTexts":
        """Return the texts that are in several rows. Past `most`, only the commonest are kept."""
        from scipy import sparse

        distinct, text_of_row, rows = np.unique(templates, False, True, True)
        kept = np.flatnonzero((rows > 1) & (distinct != 0))
        kept = np.sort(kept[np.argsort(-rows[kept], kind="stable")[:most]])
        places = text_of_row, np.arange(len(templates))
        members = sparse.csr_array((np.ones(len(templates), np.float32), places))
        return cls.of_table(distinct[kept], rows[kept], members[kept] @ targets)

    @classmethod
    def of_table(cls, templates: Array, rows: Array, by_label: Sparse) -> "RecurringTexts":
        table = by_label.sorted_indices()
        indptr, labels = table.indptr.astype(np.uint32), table.indices.astype(np.int32)
        return cls(templates, rows.astype(np.float32), indptr, labels, table.data)

    def __len__(self) -> int:
        return len(self.templates)

    def find(self, templates: Array) -> Array:
        """Return each text's place here, or -1."""
        places = np.minimum(self.templates.searchsorted(templates), len(self) - 1)
        return np.where(self.templates[places] == templates, places, -1)

    def copies(self, places: Array, labels: Array) -> tuple[Array, Array]:
        """Return how many rows have each of these texts, and how many have each of its `labels`."""
        counts = np.zeros(labels.shape)
        for row, place in enumerate(places.tolist()):
            own = slice(self.indptr[place], self.indptr[place + 1])
            counts[row] = (labels[row, :, None] == self.labels[own]) @ self.counts[own]
        return self.rows[places].astype(np.float64), counts

    def fitted_to(
        self, rows: Array, votes: Array, confidence: Array, right: Array
    ) -> "RecurringTexts | None":
        """Return this with the `prior_rows` that best fits some held-out guesses.

        Each guess's text had so many other `rows`, of which `votes` had the guessed label. It is
        None if those add nothing to the `confidence`, as where the numbers decide the label.
        """
        prior = np.append(_PRIOR_ROWS, 1e12)[:, None]
        earned = ((votes + prior * confidence) / (rows + prior)).clip(1e-9, 1 - 1e-9)
        softened = (right * len(right) + 1) / (len(right) + 2)
        likelihood = softened * np.log(earned) + (1 - softened) * np.log1p(-earned)
        best = likelihood.sum(axis=1).argmax()
        return (
            replace(self, prior_rows=float(_PRIOR_ROWS[best])) if best < len(_PRIOR_ROWS) else None
        )

    def earned(self, probabilities: Array, rows: Array, counts: Array) -> Array:
        """Return the `probabilities` of some texts, moved towards their `copies`' labels.

        The labels keep their order: where the copies contradict it, those labels are evened out.
        """
        prior = self.prior_rows
        moved = (counts + prior * probabilities) / (rows[:, None] + prior)
        order = np.argsort(-probabilities, axis=1, kind="stable")
        rises = np.diff(np.take_along_axis(moved, order, axis=1)) > 0
        for row in np.flatnonzero(rises.any(axis=1)):
            moved[row, order[row]] = _never_rising(moved[row, order[row]].tolist())
        earned: Array = moved + _TIE_BREAK * (probabilities - moved)
        return earned

    def to_part(self) -> Part:
        arrays = {"templates": self.templates, "rows": self.rows, "bounds": self.indptr}
        arrays |= {"labels": self.labels, "counts": self.counts}
        return Part("label_counts", {"prior_rows": self.prior_rows}, arrays)

    @classmethod
    def from_part(cls, part: Part, width: int) -> "RecurringTexts":
        require_known(part.kind == "label_counts", "a kind of recurring texts")
        templates = part.array("templates", np.uint64, None)
        require(len(templates), "it has an empty table of recurring texts")
        rows = part.array("rows", np.float32, len(templates), within=(1, 1e15))
        labels = part.indices("labels", np.int32, width, None)
        indptr = part.indptr("bounds", len(rows), len(labels))
        counts = part.array("counts", np.float32, len(labels), within=(0, 1e15))
        require((counts <= np.repeat(rows, np.diff(indptr))).all(), "a text has too many labels")
        return cls(templates, rows, indptr, labels, counts, part.real("prior_rows", 1e-3, 1e3))


def _never_rising(values: list[float]) -> Array:
    """Return the isotonic regression, by pooling adjacent violators. Answering has no SciPy."""
    sums: list[float] = []
    sizes: list[int] = []
    for value in values:
        total, size = value, 1
        while sums and sums[-1] / sizes[-1] < total / size:
            total, size = total + sums.pop(), size + sizes.pop()
        sums.append(total)
        sizes.append(size)
    return np.repeat(np.divide(sums, sizes), sizes)
