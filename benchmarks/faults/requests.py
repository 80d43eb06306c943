"""What the fault runs ask of a server."""

from functools import cache
from pathlib import Path
from typing import Any

import textcat

QUESTION = "my parcel is late"

_SAMPLE = Path(__file__).parents[2] / "corpora" / "support.csv"


@cache
def _corpus() -> textcat.Corpus:
    return textcat.read(_SAMPLE)


def training(name: str, mark: int = 0) -> dict[str, Any]:
    """A request to train on the sample. Every label ends in `mark`, to tell versions apart."""
    rows = zip(_corpus().texts, _corpus().labels, strict=True)
    documents = [{"text": text, "label": f"{label}-{mark}"} for text, label in rows]
    return {"name": name, "documents": documents}
