"""A version's file, in a form that can be handed to a child process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import textcat
from textcat_service.problems import ServiceError


@dataclass(frozen=True)
class StoredModel:
    path: Path
    name: str
    version: int
    encoders: Sequence[str]
    """The only encoders that the model may use."""

    def load(self) -> "textcat.Model":
        from textcat.hosting import load_with_encoders

        try:
            return load_with_encoders(self.path, self.encoders)
        except textcat.ModelFileError as error:
            cause = str(error).replace(str(self.path), "Its file")
            raise ServiceError(
                503, f"Version {self.version} of {self.name!r} cannot be loaded. {cause}"
            ) from error
