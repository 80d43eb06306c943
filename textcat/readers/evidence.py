"""What a sample of the rows shows about which columns predict which."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from textcat.data.labels import listed
from textcat.errors import DataError
from textcat.readers.columns import Column
from textcat.readers.labels import read_labels
from textcat.readers.table import Notes, Table, cell_text

if TYPE_CHECKING:
    from textcat.training.probe import Skill

_CHARACTERS_CLEANED, _CHARACTERS_JUDGED = 20_000, 600


class ColumnTrials:
    """Trials on the columns' sample. Nothing is loaded or computed until it is asked for."""

    def __init__(self, table: Table) -> None:
        self._table = replace(table, notes=Notes())
        self.labels = cache(self._labels)
        self._texts = cache(_texts)

    def skill(self, texts: Sequence[Column], labels: Sequence[Column], *, once: bool) -> "Skill":
        """Return how well a classifier learns `labels` from `texts`, on the rows with a label.

        With `once`, copies of a row count as one, since any label can be learnt by heart.
        """
        from textcat.training.probe import Probe

        lists = self.labels(*labels)
        sizes = Counter(label for each in lists for label in each)
        joined = map(" ".join, zip(*map(self._texts, texts), strict=True))
        # Of several labels, the commonest stands for the row.
        rows = [
            (text, max(each, key=lambda label: (sizes[label], label)))
            for text, each in zip(joined, lists, strict=True)
            if each
        ]
        rows = list(dict.fromkeys(rows)) if once else rows
        return Probe.run([text for text, _ in rows], [label for _, label in rows]).skill

    def spelling_share(self, text: Column, labels: Sequence[Column]) -> float:
        """Return the share of a column's filled cells that spell out their own row's label."""
        cells = (cell_text(text.cell(row)).casefold() for row in text.sample)
        spelt = [
            any(len(label) > 2 and label.casefold() in cell for label in each)
            for cell, each in zip(cells, self.labels(*labels), strict=True)
            if cell and each
        ]
        return sum(spelt) / max(1, len(spelt))

    def _labels(self, *columns: Column) -> list[list[str]]:
        """Return each sampled row's labels, or none at all if the cells cannot be labels."""
        sample = columns[0].sample
        try:
            labels = read_labels(self._table, sample, columns)
        except DataError:
            return [[] for _ in sample]
        return [[] if label is None else [*map(str, listed(label))] for label in labels]


def _texts(column: Column) -> list[str]:
    from textcat.features.cleaning.cleaner import Cleaner

    texts = [cell_text(column.cell(row))[:_CHARACTERS_CLEANED] for row in column.sample]
    cleaner = replace(Cleaner.fit("auto", texts), keeps_quotes=True)
    return [text[:_CHARACTERS_JUDGED] for text in cleaner.clean_all(texts)]
