"""The shape that every file format is written from."""

from collections.abc import Iterable, Sequence

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]
