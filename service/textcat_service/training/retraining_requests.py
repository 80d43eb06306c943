"""The two shapes of a request to retrain: JSON, and a form with a validation file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json

from textcat import Corpus
from textcat.hosting import Label
from textcat_service.problems import parse_json
from textcat_service.training.dataset import Dataset
from textcat_service.training.intake import Upload, corpus_of_documents, ids_in_file, read_upload
from textcat_service.training.requests import Documents, NewNames, OptionsForm, Order
from textcat_service.unicode import sendable

Activate = bool | Literal["if_not_worse"]

_NO_DOCUMENTS = Corpus([], [])


def _check_names(changes: dict[str, Label | None]) -> dict[str, Label | None]:
    if "" in changes.values() or sendable(changes) != changes:
        raise ValueError("give each label a new name, or null to retire it")
    return changes


CheckedNames = Annotated[NewNames, AfterValidator(_check_names)]


class RetrainRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{}]})

    options: dict[str, Any] | None = Field(
        None, description="Changes to the active version's options; null restores a default."
    )
    validation: Documents | None = Field(
        None, description="Replaces the stored validation rows; an empty list removes them."
    )
    label_map: CheckedNames | None = Field(
        None, description="Old label to new, or to null to retire."
    )
    activate: Activate = "if_not_worse"


class RetrainForm(OptionsForm):
    """Any other field is an option, as in `method=knn`."""

    file_fields = ("validation",)

    label_map: Json[CheckedNames] | None = None
    activate: Activate = "if_not_worse"


@dataclass(frozen=True)
class JsonRetraining:
    body: Path

    def files(self) -> list[Path]:
        return [self.body]

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        request = parse_json(RetrainRequest, self.body.read_bytes() or b"{}")
        documents = request.validation
        validation = None if documents is None else corpus_of_documents(documents)
        ids = [document.id for document in documents or []]
        dataset = Dataset(_NO_DOCUMENTS, validation, request.label_map, [], ids)
        return _order(request.options or {}, request), dataset


@dataclass(frozen=True)
class FormRetraining:
    form: RetrainForm
    validation: Upload | None

    def files(self) -> list[Path]:
        return [self.validation.path] if self.validation else []

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        form, upload = self.form, self.validation
        validation = read_upload(upload, form, max_bytes, form.sheet) if upload else None
        dataset = Dataset(_NO_DOCUMENTS, validation, form.label_map, [], ids_in_file(validation))
        return _order(form.all_options(), form), dataset


RetrainSubmission = JsonRetraining | FormRetraining


def _order(options: dict[str, Any], request: RetrainRequest | RetrainForm) -> Order:
    return Order(None, options, {"activate": request.activate, "label_map": request.label_map})
