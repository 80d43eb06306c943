"""The stored input of a training job: documents that are already read and checked."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from textcat.data.corpus import Corpus, RowId
from textcat.data.labels import Label


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    validation: Corpus | None
    label_map: dict[str, Label | None] | None
    given_ids: Sequence[RowId | None]
    """None where the corpus has only a row number, which a later id must not be mistaken for."""
    given_validation_ids: Sequence[RowId | None]

    def rows(self) -> Iterator[tuple[RowId, str, Any]]:
        return _rows(self.corpus, self.given_ids, "row")

    def validation_rows(self) -> Iterator[tuple[RowId, str, Any]]:
        return _rows(self.validation or Corpus([], []), self.given_validation_ids, "validation")

    def write(self, path: Path) -> None:
        with path.open("w", encoding="ascii") as file:
            json.dump(self, file, default=vars)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        validation = stored["validation"] and Corpus(**stored["validation"])
        return cls(**stored | {"corpus": Corpus(**stored["corpus"]), "validation": validation})


def _rows(
    corpus: Corpus, ids: Sequence[RowId | None], prefix: str
) -> Iterator[tuple[RowId, str, Any]]:
    numbers = corpus.rows or range(len(corpus))
    for id, number, text, label in zip(ids, numbers, corpus.texts, corpus.labels, strict=True):
        yield f"{prefix}-{number}" if id is None else id, text, label
