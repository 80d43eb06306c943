"""The public corpora, which corpora/README.md describes."""

import gzip
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from textcat import Corpus

SHARED = Path(os.environ.get("TEXTCAT_SHARED", Path(__file__).parents[2] / "shared"))


@cache
def load(name: str, split: str) -> Corpus:
    rows = _rows(name, split)
    labels = [row.get("labels", row.get("label")) for row in rows]
    return Corpus([row["text"] for row in rows], labels)


def column(name: str, split: str, field: str) -> list[Any]:
    return [row.get(field) for row in _rows(name, split)]


def _rows(name: str, split: str) -> list[Any]:
    path = SHARED / "corpora" / name / f"{split}.jsonl.gz"
    if not path.exists():
        sys.exit(f"{path} is missing. corpora/README.md says where the corpora come from.")
    # Not textcat.read, which skips empty texts: every system gets every row.
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]
