"""Blocks as a notebook shows them.

Text takes the page's own colour, and lines and bars are translucent, so that any theme suits.
"""

from collections.abc import Iterable, Sequence
from html import escape

from textcat.display.blocks import Block, Table
from textcat.display.cells import printable

# Without these, Jupyter typesets whatever stands between two dollar signs.
_NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
_CELL = "padding:.15em .6em;border-bottom:1px solid #8884"
_FOR, _AGAINST = "#3b82f6b0", "#f97316b0"


def as_html(blocks: Iterable[Block]) -> str:
    parts = (_table(b) if isinstance(b, Table) else _paragraph(_escaped(b)) for b in blocks)
    return f'<div class="{_NOT_MATHEMATICS}" style="overflow-x:auto">{"".join(parts)}</div>'


def _table(table: Table) -> str:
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
