"""What a file holds besides its table's cells, for a copy that is to keep all of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any


@dataclass(frozen=True)
class ParquetOriginal:
    metadata: Any
    """The file's footer, as pyarrow reads it."""
    schema: Any
    batches: Callable[[], Iterator[Any]]
    """Reads the rows again, as Arrow record batches of that schema."""
    rounded: list[str]
    """The columns whose nanoseconds even the batches lack."""
    inexact: set[str]
    """The columns that the table's cells do not hold exactly. Complete once they are all read."""


@dataclass(frozen=True)
class SheetOriginal:
    xlsx: IO[bytes] | None
    """The workbook, unless it has another format."""
    title: str
    header_row: int | None
    other_sheets: list[str]
