"""Summarise a column's values: their kind, their length and how often they repeat."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from statistics import fmean

from textcat.data.corpus import Cell
from textcat.readers.table import cell_text


class ValueKind(Enum):
    EMPTY = auto()
    INTEGER = auto()
    MEASURE = auto()
    DATE = auto()
    ADDRESS = auto()
    STRUCTURE = auto()
    WORDS = auto()


_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|[a-z]{3,4}|[+-]\d\d:?\d\d)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(19|20)\d\d[-/]\d\d|(19|20)\d\d[01]\d[0-3]\d"
    rf"|([a-z]{{3,9}},? )?(\d{{1,2}}[ -]{_MONTH}|{_MONTH} \d{{1,2}},?)[ -]({_TIME} )?\d{{2,4}}"
)
_PATTERNS = {
    ValueKind.DATE: re.compile(rf"({_DAY})([ t,]+{_TIME})?|{_TIME}", re.IGNORECASE),
    ValueKind.INTEGER: re.compile(r"[+-]?\d+(\.0)?"),
    ValueKind.MEASURE: re.compile(r"[$€£]? ?[+-]?\d[\d.,]*(e[+-]?\d+)? ?[%$€£]?", re.IGNORECASE),
    ValueKind.ADDRESS: re.compile(r"[^\s@]+@[\w.-]+|https?://\S+|[\da-f-]{24,}", re.IGNORECASE),
}
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces: about two characters a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]{1,2}|\S+")
_MOMENT = re.compile(rf"\W?({_DAY}|\d\d/{_MONTH}/\d+)[ t,]+\d{{1,2}}:\d\d", re.IGNORECASE)
_CHARACTERS_JUDGED = 200
_HANDFUL, _FEWEST_ROWS = 12, 10


def kind_of(cell: Cell) -> ValueKind:
    if isinstance(cell, dict) or (isinstance(cell, list) and dict in map(type, cell)):
        return ValueKind.STRUCTURE
    value = cell_text(cell).strip()
    if not value:
        return ValueKind.EMPTY
    if len(value) <= _CHARACTERS_JUDGED:
        for kind, pattern in _PATTERNS.items():
            if pattern.fullmatch(value):
                return kind
    return ValueKind.WORDS


def starts_with_a_moment(value: str) -> bool:
    """Whether a date and a time come first, as in an entry of a log."""
    return _MOMENT.match(value) is not None


def word_count(value: str) -> int:
    """Roughly how many words a value has; exact counts of long texts would decide nothing."""
    return len(_WORD.findall(value[:_CHARACTERS_JUDGED]))


@dataclass(frozen=True)
class ColumnProfile:
    """A summary of a sample of one column."""

    kind: ValueKind
    """The commonest among the cells that are filled."""
    values: Counter[str]
    filled_share: float
    mean_words: float
    mean_length: float

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "ColumnProfile":
        cells = list(cells)
        kinds = Counter(map(kind_of, cells))
        del kinds[ValueKind.EMPTY]
        values = [value for cell in cells if (value := cell_text(cell).strip())]
        if not values:
            return cls(ValueKind.EMPTY, Counter(), 0, 0, 0)
        return cls(
            kind=kinds.most_common(1)[0][0],
            values=Counter(values),
            filled_share=len(values) / len(cells),
            mean_words=fmean(map(word_count, values)),
            mean_length=fmean(map(len, values)),
        )

    @property
    def repeats(self) -> bool:
        """Whether at least half of the cells share their value with another, as labels do."""
        shared = sum(count for count in self.values.values() if count > 1)
        return shared > 0 and 2 * shared >= self.values.total()

    @property
    def is_handful(self) -> bool:
        """Whether there are only a few values, each in many rows."""
        rows, distinct = self.values.total(), len(self.values)
        return rows >= _FEWEST_ROWS and distinct <= min(_HANDFUL, rows / 3)

    @property
    def is_prose(self) -> bool:
        """Whether the values are sentences. Long ones are, even where rows are duplicated."""
        return self.kind is ValueKind.WORDS and self.mean_words >= (8 if self.repeats else 3)
