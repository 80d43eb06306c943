"""A read-only catalog of the files named on the command line."""

from collections.abc import Collection, Sequence
from pathlib import Path

import textcat
from textcat.model import load_with_encoders
from textcat_service.blobs import digest_of
from textcat_service.models.catalog import (
    Facts,
    ModelDetails,
    ModelSummary,
    Version,
    VersionDetails,
    Wanted,
    unknown_model,
    unknown_version,
)


class ModelFiles:
    """Each file is version 1 of the model that is named by the file's stem."""

    def __init__(self, paths: Sequence[Path], encoders: Sequence[str]) -> None:
        self._models: dict[str, textcat.Model] = {}
        self._details: dict[str, ModelDetails] = {}
        for path in sorted(paths, key=lambda path: path.stem):
            if path.stem in self._models:
                raise textcat.OptionError(
                    f"Two files would both be served as {path.stem!r}. Rename {path}."
                )
            model = self._models[path.stem] = load_with_encoders(path, encoders)
            self._details[path.stem] = _describe(model, path)

    def summaries(self) -> list[ModelSummary]:
        return list(self._details.values())

    def details(self, name: str) -> ModelDetails:
        if name not in self._details:
            raise unknown_model(name)
        return self._details[name]

    def version_details(self, name: str, version: int) -> VersionDetails:
        self.find(name, version)
        return self.details(name)

    def find(self, name: str, version: int | None) -> Version:
        details = self.details(name)
        if version is not None and version != details.version:
            raise unknown_version(name, version)
        return details

    def find_all(self, wanted: Collection[Wanted]) -> dict[Wanted, Version]:
        return {key: self.find(*key) for key in wanted}

    def load(self, version: Version) -> textcat.Model:
        return self._models[version.name]


def _describe(model: textcat.Model, path: Path) -> ModelDetails:
    fields = Facts.of(model, path).model_dump() | {
        "name": path.stem,
        "version": 1,
        "active": True,
        "created_at": path.stat().st_mtime,
        "digest": digest_of(path),
    }
    return ModelDetails.model_validate(fields | {"versions": [fields]})
