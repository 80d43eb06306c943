"""Labelled texts, as they pass from a reader to training and evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textcat.display.blocks import Block, Displayable

Label = str | int
RowId = str | int


@dataclass(frozen=True, repr=False)
class Corpus(Displayable):
    """Texts with one label each, or with a list of labels each."""

    texts: Sequence[str]
    labels: Sequence[Label] | Sequence[Sequence[Label]]
    ids: Sequence[RowId] | None = None
    """What each row is called: its id column's value, or else its row number."""
    rows: Sequence[int] | None = None
    """Each row's number in its file, as a spreadsheet would show it."""
    warnings: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.corpus import describe_corpus

        return describe_corpus(self)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} texts>"
