"""What the routes know of models, whether they come from the registry or from plain files."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, Self

from pydantic import BaseModel, Field

from textcat.hosting import Label
from textcat_service.problems import ServiceError
from textcat_service.unicode import sendable

if TYPE_CHECKING:
    from textcat import Model

Wanted = tuple[str, int | None]
"""A model's name and a version, or None for the active one."""


class Facts(BaseModel):
    """What a model file says of itself, kept so that listing models loads none."""

    size: int
    method: str
    labels: list[Label]
    multi_label: bool
    options: dict[str, Any]
    report: dict[str, Any] | None
    warnings: list[str]
    fields: list[str]

    @classmethod
    def of(cls, model: "Model", size: int) -> Self:
        return cls(
            size=size,
            method=model.options["method"],
            labels=list(model.labels),
            multi_label=model.multi_label,
            options=dict(model.options),
            report=model.report.to_dict() if model.report else None,
            warnings=sendable(model.warnings),
            fields=sendable(model.fields),
        )


class Version(BaseModel):
    name: str
    version: int
    active: bool = Field(description="Whether it answers the requests that name no version.")
    created_at: datetime
    digest: str = Field(description="The SHA-256 of the model file.")
    size: int = Field(description="Of the model file, in bytes.")
    method: str
    multi_label: bool


class ModelSummary(Version):
    """A model's active version, or its newest if none is active."""

    labels: list[Label]


class VersionDetails(ModelSummary):
    """One version, with what it was trained with and how well it does."""

    options: dict[str, Any]
    report: dict[str, Any] | None
    warnings: list[str]
    fields: list[str] = Field(description="The names of those that it takes beside a text.")
    descriptions: dict[str, str | None] = Field(
        {}, description="Those that it learnt from, by label; null for a name alone."
    )


class ModelDetails(VersionDetails):
    """A model's active version, or its newest if none is active, and a list of them all."""

    versions: list[Version]


class Catalog(Protocol):
    def summaries(self) -> list[ModelSummary]:
        """Return a summary of every model, sorted by name."""

    def details(self, name: str) -> ModelDetails: ...

    def version_details(self, name: str, version: int) -> VersionDetails: ...

    def find(self, name: str, version: int | None) -> Version:
        """One version; by default the active one."""

    def find_all(self, wanted: Collection[Wanted]) -> dict[Wanted, Version]:
        """Return the version for each of `wanted` that exists."""

    def load(self, version: Version) -> "Model": ...


def unknown_model(name: str) -> ServiceError:
    return ServiceError(404, f"There is no model {name!r:.80}. GET /models lists them.")


def unknown_version(name: str, version: int) -> ServiceError:
    return ServiceError(404, f"{name!r} has no version {version}. GET /models/{name} lists them.")
