"""What a result describes itself with: sentences and tables, and the formats of their cells.

They hold users' text as it is. `render` makes it safe to show.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple


class TextTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: int = 1
    """How many leading columns are text. The rest are figures, and align to the right."""
    title: str = ""
    """Shown even where there are no rows."""
    bars: Sequence[float] = ()
    """The length of each row's bar, from -1 to 1. Only a notebook draws them."""


Section = str | TextTable


_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """`text` on one line, with control characters and lone surrogates spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def clipped(value: object, length: int = 80) -> str:
    text = str(value)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def excerpt(text: str, length: int = 50) -> str:
    return clipped(" ".join(text[: 4 * length].split()), length)


def label_name(label: object) -> str:
    """Return a label, or a row's list of labels, as one short string."""
    return clipped("; ".join(map(str, label)) if isinstance(label, list) else label) or "(none)"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
