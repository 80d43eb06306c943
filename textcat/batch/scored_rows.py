"""Turn a stream of rows into scored rows, and keep count."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, compress, pairwise, repeat
from operator import attrgetter

from textcat.batch.layout import Layout
from textcat.batch.totals import LabelTotal, Totals
from textcat.data.corpus import LONGEST_TEXT, Cell
from textcat.data.labels import Label
from textcat.model.model import Confidence, Model, answer_columns, stages_of
from textcat.model.pipeline import AnswerColumns
from textcat.readers.table import Notes, Row
from textcat.readers.to_classify import texts_of
from textcat.writers.cells import in_batches

_CONFIDENCE_DIGITS = 6


class RowScorer:
    def __init__(
        self, model: Model, layout: Layout, min_confidence: Confidence, has_lists: bool
    ) -> None:
        """Prepare to score rows of this layout.

        `has_lists` says whether a cell of the output can hold a list.
        """
        self._model = model
        self._layout = layout
        self._classify = partial(answer_columns, model, min_confidence=min_confidence)
        self._has_lists = has_lists
        self._joinable = not any(";" in str(label) for label in model.labels)
        self._notes = Notes()
        self._rows = self._to_review = 0
        self._given: Counter[Label] = Counter()
        self._doubted: Counter[Label] = Counter()

    def added(
        self, rows: Iterable[Row], report: Callable[[float], None]
    ) -> Generator[tuple[Row, Sequence[Cell]], None, None]:
        """Yield each row with its added cells."""
        for batch, answers in self._predicted(rows):
            if not self._rows and (fields := stages_of(self._model).fields):
                for note in fields.unknown_value_warnings(self._layout.field_values(batch)):
                    self._notes.add(note)
            yield from zip(batch, self._added_cells(answers), strict=True)
            self._rows += len(batch)
            report(self._rows / max(self._rows, self._layout.rows))
        report(1.0)

    def sample_cells(self) -> dict[str, Cell]:
        """A cell for each added column, to give it its type even in a file with no rows."""
        cells = self._label_cell(self._model.labels[:1]), 1.0, False
        return dict(zip(self._layout.added, cells, strict=True))

    def totals(self) -> Totals:
        labels = sorted(
            dict.fromkeys([*self._model.labels, *self._given]),
            key=lambda label: -self._given[label],
        )
        return Totals(
            self._rows,
            self._to_review,
            {str(label): LabelTotal(self._given[label], self._doubted[label]) for label in labels},
            [column.name for column in self._layout.texts],
            self._layout.added,
            [*self._layout.warnings, *self._notes],
        )

    def _predicted(self, rows: Iterable[Row]) -> Iterator[tuple[list[Row], AnswerColumns]]:
        """Yield each batch of rows with its answers.

        The model's threads score one batch while this thread writes the last and reads the next.
        """
        with ThreadPoolExecutor(1, thread_name_prefix="textcat") as pool:
            started = (
                (
                    batch,
                    pool.submit(
                        self._classify,
                        self._texts(batch),
                        self._layout.field_values(batch),
                    ),
                )
                for batch in in_batches(rows, attrgetter("cells"))
            )
            for current, _ in pairwise(chain(started, [None])):
                if current:
                    yield current[0], current[1].result()

    def _texts(self, rows: list[Row]) -> list[str]:
        texts = texts_of(rows, self._layout.texts, self._layout.delimiter)
        if all(map(str.strip, texts)) and max(map(len, texts)) <= LONGEST_TEXT:
            return texts
        for row, text in zip(rows, texts, strict=True):
            if not text or text.isspace():
                self._notes.count("Found no text in {rows}", row.number)
            elif len(text) > LONGEST_TEXT:
                event = f"Classified only the first {LONGEST_TEXT:,} characters of {{rows}}"
                self._notes.count(event, row.number)
        return [text[:LONGEST_TEXT] for text in texts]

    def _added_cells(self, answers: AnswerColumns) -> Iterator[tuple[Cell, float | None, bool]]:
        labels, abstained = answers.labels, answers.abstained.tolist()
        self._to_review += sum(abstained)
        if self._model.multi_label:
            self._given.update(chain.from_iterable(labels))
            self._doubted.update(each[0] for each in compress(labels, abstained))
            labels = list(map(self._label_cell, labels))
        else:
            self._given.update(labels)
            self._doubted.update(compress(labels, abstained))
        if not stages_of(self._model).calibrator.has_probabilities:
            return zip(labels, repeat(None), abstained)
        confidence = answers.confidence.round(_CONFIDENCE_DIGITS).tolist()
        return zip(labels, confidence, abstained, strict=True)

    def _label_cell(self, labels: list[Label]) -> Cell:
        if not self._model.multi_label:
            return labels[0]
        return "; ".join(map(str, labels)) if self._joinable and not self._has_lists else labels
