"""What the fault runs ask of a server."""

from functools import cache
from pathlib import Path
from typing import Any

import textcat

QUESTION = "my parcel is late"

_SAMPLE = Path(__file__).parents[2] / "corpora" / "support.csv"
_SLOW_SECONDS = 1.5


@cache
def _corpus() -> textcat.Corpus:
    return textcat.read(_SAMPLE)


def training(name: str, mark: int = 0, *, slow: bool = False) -> dict[str, Any]:
    """A request to train on the sample. Every label ends in `mark`, to tell versions apart.

    The sample is learnt in a tenth of a second. A `slow` job lasts long enough to aim a fault at.
    """
    rows = zip(_corpus().texts, _corpus().labels, strict=True)
    documents = [{"text": text, "label": f"{label}-{mark}"} for text, label in rows]
    options = {"method": "auto", "time_budget": _SLOW_SECONDS} if slow else {}
    return {"name": name, "documents": documents, "options": options}
