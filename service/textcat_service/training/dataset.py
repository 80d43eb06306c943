"""A job's stored input: a request's corpus, already read and checked, and what came with it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textcat import Corpus
from textcat.hosting import Label, RowId


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    validation: Corpus | None = None
    label_map: dict[str, Label | None] | None = None
    given_ids: Sequence[RowId | None] = ()
    """The ids that the request gave.

    None marks a row with only a number, which a later id must not be mistaken for.
    """
    given_validation_ids: Sequence[RowId | None] = ()

    def corpus_to_store(self) -> Corpus:
        """Return the corpus, with an id such as `row-5` for each row that was given none."""
        return _with_ids(self.corpus, self.given_ids, "row")

    def validation_to_store(self) -> Corpus:
        return _with_ids(self.validation or Corpus([], []), self.given_validation_ids, "validation")

    def write(self, path: Path) -> None:
        with path.open("w", encoding="ascii") as file:
            json.dump(self, file, default=vars)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        validation = stored["validation"] and Corpus(**stored["validation"])
        return cls(**stored | {"corpus": Corpus(**stored["corpus"]), "validation": validation})


def _with_ids(corpus: Corpus, ids: Sequence[RowId | None], prefix: str) -> Corpus:
    numbered = zip(ids, corpus.rows or range(len(corpus)), strict=True)
    return replace(
        corpus, ids=[f"{prefix}-{number}" if id is None else id for id, number in numbered]
    )
