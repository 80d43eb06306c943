"""A version's file, in a form that can be handed to a child process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import textcat
from textcat.hosting import Precedent
from textcat_service.problems import ServiceError


@dataclass(frozen=True)
class StoredModel:
    path: Path
    name: str
    version: int
    encoders: Sequence[str]
    """The only encoders that the model may use."""

    def load(self) -> "textcat.Model":
        from textcat.hosting import load_with_encoders  # slow, and a worker may never need it

        with self._as_problem():
            return load_with_encoders(self.path, self.encoders, mapped=True)

    def precedent(self) -> Precedent:
        """Return its columns and labels. Unlike `load`, this opens no encoder."""
        from textcat.hosting import read_stages

        with self._as_problem():
            return read_stages(self.path).precedent

    @contextmanager
    def _as_problem(self) -> Iterator[None]:
        try:
            yield
        except textcat.ModelFileError as error:
            cause = str(error).replace(str(self.path), "Its file")
            detail = f"Version {self.version} of {self.name!r} cannot be loaded. {cause}"
            raise ServiceError(503, detail) from error
