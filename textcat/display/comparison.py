"""A comparison as a table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textcat.display.blocks import Block, Table
from textcat.display.cells import percent

if TYPE_CHECKING:
    from textcat.evaluation.compare import Comparison


def describe_comparison(comparison: "Comparison") -> Iterator[Block]:
    yield Table(
        ["Method", "accuracy", f"spread over {comparison.folds} folds", "seconds", "MB"],
        [
            [
                row.method,
                percent(row.accuracy),
                f"±{100 * row.spread:.1f}",
                f"{row.seconds:.2f}",
                f"{row.size / 1e6:.1f}",
            ]
            for row in comparison.methods
        ],
    )
