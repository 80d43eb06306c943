"""What is known of a file because it goes with a model, or with a file that was read before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textcat.data.corpus import Corpus
from textcat.data.labels import listed


@dataclass(frozen=True)
class Precedent:
    """A file that has the same columns is read by them, unless the user names others."""

    text_columns: Sequence[str] = ()
    labels: Collection[str] = ()
    fields: Sequence[str] = ()
    levels: Sequence[str] = ()
    time_column: str | None = None
    date_order: str | None = None
    group_column: str | None = None

    @classmethod
    def of(cls, corpus: Corpus) -> "Precedent":
        labels = {str(label) for each in corpus.labels for label in listed(each)}
        return cls(
            corpus.text_columns,
            labels,
            list(corpus.fields or ()),
            levels_of(corpus),
            corpus.time_column,
            corpus.date_order,
            corpus.group_column,
        )


def levels_of(corpus: Corpus) -> Sequence[str]:
    """Return the columns that the levels of a corpus's labels came from, if there were several."""
    return corpus.label_columns if corpus.hierarchy and len(corpus.label_columns) > 1 else ()
