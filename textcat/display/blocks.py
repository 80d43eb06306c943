"""What a description is made of. Blocks hold users' text as it is, and renderers make it safe."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: int = 1
    """So many columns are text. The rest are figures, and align to the right."""
    title: str = ""
    """Shown even where there are no rows."""
    bars: Sequence[float] = ()
    """For each row, -1 to 1. A notebook draws them."""


Block = str | Table


class Displayable:
    """`print` and notebooks show a result's blocks. Its `repr` stays one line, to suit lists."""

    __slots__ = ()

    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        from textcat.display.plain import as_text

        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from textcat.display.html import as_html

        return as_html(self._blocks())
