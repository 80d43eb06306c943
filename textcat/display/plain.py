"""Blocks as a terminal shows them. Users' texts and labels are shown, never obeyed."""

from collections.abc import Iterable, Iterator

from textcat.display.blocks import Block, Table
from textcat.display.cells import printable


def as_text(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    follows_table = False
    for block in blocks:
        if lines and (follows_table or isinstance(block, Table)):
            lines.append("")
        follows_table = isinstance(block, Table)
        lines += _table_lines(block) if isinstance(block, Table) else [printable(block)]
    return "\n".join(lines)


def _table_lines(table: Table) -> Iterator[str]:
    from rich.cells import cell_len

    if table.title:
        yield printable(table.title)
    if not table.rows:
        return
    lines = [[printable(cell) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = enumerate(zip(line, gaps, strict=True))
        yield "  ".join(c + gap if at < table.left else gap + c for at, (c, gap) in cells).rstrip()
