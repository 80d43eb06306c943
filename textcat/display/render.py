"""A description as plain text for a terminal, or as HTML for a notebook.

Users' text is escaped in both. The HTML takes the page's own text colour, and its lines and bars
are translucent, so that any theme suits.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape

from textcat.display.tables import Section, TextTable, printable


def as_text(sections: Iterable[Section]) -> str:
    lines: list[str] = []
    follows_table = False
    for section in sections:
        if lines and (follows_table or isinstance(section, TextTable)):
            lines.append("")
        follows_table = isinstance(section, TextTable)
        lines += _table_lines(section) if isinstance(section, TextTable) else [printable(section)]
    return "\n".join(lines)


def _width_in_cells() -> Callable[[str], int]:
    try:
        from rich.cells import cell_len
    except ImportError:  # the small install, where wide characters push a column out of line
        return len
    return cell_len


def _table_lines(table: TextTable) -> Iterator[str]:
    cell_len = _width_in_cells()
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


# Without these, Jupyter typesets whatever stands between two dollar signs.
_NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
_CELL = "padding:.15em .6em;border-bottom:1px solid #8884"
_FOR, _AGAINST = "#3b82f6b0", "#f97316b0"


def as_html(sections: Iterable[Section]) -> str:
    parts = (_table(b) if isinstance(b, TextTable) else _paragraph(_escaped(b)) for b in sections)
    return f'<div class="{_NOT_MATHEMATICS}" style="overflow-x:auto">{"".join(parts)}</div>'


def _table(table: TextTable) -> str:
    title = _paragraph(f"<b>{_escaped(table.title)}</b>") if table.title else ""
    if not table.rows:
        return title
    bars = map(_bar, table.bars) if table.bars else [""] * len(table.rows)
    body = "".join(
        f"<tr>{_cells('td', row, table.left)}{bar}</tr>"
        for row, bar in zip(table.rows, bars, strict=True)
    )
    return (
        f'{title}<table style="border-collapse:collapse;margin:.5em 0;width:auto;color:inherit">'
        f"<thead><tr>{_cells('th', table.headings, table.left)}</tr></thead>"
        f"<tbody>{body}</tbody></table>"
    )


def _cells(tag: str, row: Sequence[object], left: int) -> str:
    return "".join(
        f'<{tag} style="{_CELL};text-align:{"left" if column < left else "right"}">'
        f"{_escaped(cell)}</{tag}>"
        for column, cell in enumerate(row)
    )


def _bar(share: float) -> str:
    style = f"height:.7em;width:{6 * abs(share):.2f}em;background:{_AGAINST if share < 0 else _FOR}"
    return f'<td style="{_CELL}"><div style="{style}"></div></td>'


def _paragraph(html: str) -> str:
    return f'<p style="margin:.4em 0">{html}</p>'


def _escaped(value: object) -> str:
    return escape(printable(value))


class Displayable:
    """A result that `print` and notebooks show in full. Its `repr` stays one line."""

    __slots__ = ()

    def _describe(self) -> Iterable[Section]:
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self._describe())

    def _repr_html_(self) -> str:
        return as_html(self._describe())
