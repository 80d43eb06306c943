"""The stored input of a training job: documents that are already read and checked."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from textcat.corpus import Corpus, Label


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    validation: Corpus | None
    label_map: dict[str, Label | None] | None

    def write(self, path: Path) -> None:
        with path.open("w", encoding="ascii") as file:
            json.dump(self, file, default=vars)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        validation = stored["validation"] and Corpus(**stored["validation"])
        return cls(Corpus(**stored["corpus"]), validation, stored["label_map"])
