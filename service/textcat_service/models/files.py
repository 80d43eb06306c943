"""A read-only catalog of the files named on the command line."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

import textcat
from textcat.hosting import load_with_encoders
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

    def __init__(self, paths: Sequence[Path], encoders: Sequence[str], *, mapped: bool) -> None:
        """Only private copies may be `mapped`, since anyone can overwrite the originals."""
        self._models: dict[str, textcat.Model] = {}
        self._summaries: dict[str, ModelSummary] = {}
        for path in sorted(paths, key=lambda path: path.stem):
            if path.stem in self._models:
                raise textcat.OptionError(
                    f"Two files would both be served as {path.stem!r}. Rename {path}."
                )
            model = self._models[path.stem] = load_with_encoders(path, encoders, mapped=mapped)
            self._summaries[path.stem] = _summarise(model, path)

    def summaries(self) -> list[ModelSummary]:
        return list(self._summaries.values())

    def details(self, name: str) -> ModelDetails:
        """Return a model's details.

        The report is made only now, as it leaves each process holding a megabyte or more.
        """
        summary = self.find(name, None)
        fields = Facts.of(self._models[name], summary.size).model_dump() | summary.model_dump()
        return ModelDetails.model_validate(fields | {"versions": [fields]})

    def version_details(self, name: str, version: int) -> VersionDetails:
        self.find(name, version)
        return self.details(name)

    def find(self, name: str, version: int | None) -> Version:
        if name not in self._summaries:
            raise unknown_model(name)
        if version is not None and version != self._summaries[name].version:
            raise unknown_version(name, version)
        return self._summaries[name]

    def find_all(self, wanted: Collection[Wanted]) -> dict[Wanted, Version]:
        return {key: self.find(*key) for key in wanted}

    def load(self, version: Version) -> textcat.Model:
        return self._models[version.name]


def _summarise(model: textcat.Model, path: Path) -> ModelSummary:
    stat = path.stat()
    return ModelSummary(
        name=path.stem,
        version=1,
        active=True,
        created_at=datetime.fromtimestamp(stat.st_mtime, UTC),
        digest=digest_of(path),
        size=stat.st_size,
        method=model.options["method"],
        multi_label=model.multi_label,
        labels=model.labels,
    )
