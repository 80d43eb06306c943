"""What the routes know of models, whether they come from the registry or from plain files."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

from pydantic import BaseModel, Field

from textcat.hosting import MANY_LABELS, Label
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
            report=_brief(model.report.to_dict()) if model.report else None,
            warnings=sendable(model.warnings),
            fields=sendable(model.fields),
        )


def _brief(report: dict[str, Any]) -> dict[str, Any]:
    """Return a report without the labels of which it has nothing to say, if labels are many."""
    if len(figures := report["per_label"]) <= MANY_LABELS:
        return report
    told = {label: own for label, own in figures.items() if own["support"] or own["answered"]}
    return report | {"per_label": told}


class Origin(BaseModel):
    """What made a version."""

    kind: Literal["upload", "retraining", "decision", "import"]
    built_on: int | None = None
    label_map: dict[str, Label | None] = {}
    options: dict[str, Any] = Field({}, description="Those that the request changed.")
    examples: int | None = Field(None, description="How many labelled rows it was trained on.")
    posted: int = Field(0, description="How many of them were posted since `built_on`.")
    posted_until: float = Field(0, description="The Unix time until which it has the posted ones.")


class VersionFigures(BaseModel):
    """The headline of a version's report."""

    accuracy: float
    accuracy_interval: tuple[float, float]
    coverage: float
    rows: int = Field(description="How many it was measured on.")

    @classmethod
    def of(cls, report: dict[str, Any]) -> Self:
        return cls.model_validate(report | {"rows": report["measured_on"]["rows"]})


class Version(BaseModel):
    name: str
    version: int
    active: bool = Field(description="Whether it answers the requests that name no version.")
    created_at: datetime
    digest: str = Field(description="The SHA-256 of the model file.")
    size: int = Field(description="Of the model file, in bytes.")
    method: str
    multi_label: bool
    origin: Origin | None = Field(None, description="Null for a version from release 0.1.0.")
    figures: VersionFigures | None = None
    promoted: bool = Field(
        True, description="Whether it, or a copy with other decision options, has been active."
    )

    @property
    def posted_until(self) -> float:
        """It has learnt the examples that were posted before this time."""
        return self.origin.posted_until if self.origin else self.created_at.timestamp()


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
