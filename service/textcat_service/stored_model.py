"""A version's file, in a form that can be handed to a child process."""

from dataclasses import dataclass
from pathlib import Path

import textcat
from textcat_service.problems import ServiceError


@dataclass(frozen=True)
class StoredModel:
    path: Path
    name: str
    version: int

    def load(self) -> "textcat.Model":
        try:
            return textcat.load(self.path)
        except textcat.ModelFileError as error:
            cause = str(error).replace(str(self.path), "Its file")
            raise ServiceError(
                503, f"Version {self.version} of {self.name!r} cannot be loaded. {cause}"
            ) from error
