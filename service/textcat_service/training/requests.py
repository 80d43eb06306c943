"""The two shapes of each request that brings documents: JSON, and a form with a file."""

import re
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    PlainValidator,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from textcat import DataError
from textcat.hosting import Label, Options, Wanted, as_descriptions, time_setting
from textcat_service.unicode import sendable

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


def _check_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError(
            "use 1 to 64 ASCII letters, digits, dots, dashes and underscores, "
            "starting with a letter or a digit"
        )
    return name


def _check_key(value: object) -> Label:
    # A plain union would report one mistake once for each of its members.
    if isinstance(value, str | int) and not isinstance(value, bool):
        return value
    raise ValueError("give a string or an integer")


Name = Annotated[
    str, AfterValidator(_check_name), WithJsonSchema({"type": "string", "pattern": f"^{_NAME}$"})
]
Key = Annotated[Label, PlainValidator(_check_key, json_schema_input_type=Label)]
FieldValues = dict[str, str | int | float | bool | None]
NewNames = dict[str, Key | None]


class Document(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str
    label: Key | None = None
    labels: list[Key] | None = Field(None, description="In place of `label`, for multi-label.")
    id: Key | None = None
    time: str | int | float | None = Field(
        None, description="When it came about, as in 2024-03-31."
    )
    group: Key | None = Field(None, description="Whose it is, such as a customer's id.")
    fields: FieldValues | None = Field(None, description="Further values to learn from.")

    @field_validator("id")
    @classmethod
    def _blank_is_none(cls, id: Label | None) -> Label | None:
        return None if id == "" else id

    @model_validator(mode="after")
    def _labelled_once(self) -> Self:
        if (self.label is None) == (self.labels is None):
            raise ValueError("give either label or labels")
        return self


Documents = Annotated[list[Document], Field(fail_fast=True)]


class UnlabelledDocument(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str
    id: Key | None = None


Pool = Annotated[list[str | UnlabelledDocument], Field(fail_fast=True)]
Descriptions = dict[str, str | None] | list[str]

_DESCRIPTIONS = "What each label means, or null where its name says that; or a list of labels."
_UNLABELLED = "Texts like those to come. The model keeps them, to learn from and to suggest."


@dataclass(frozen=True)
class Order:
    """What a request asks for, without its documents."""

    name: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    """Whatever else its job needs."""

    def with_descriptions(self, given: object) -> "Order":
        if given is None:
            return self
        checked = {str(label): text for label, text in as_descriptions(given).items()}
        if sendable(checked) != checked:
            raise DataError("descriptions is not valid Unicode. Retype it.")
        return replace(self, parameters=self.parameters | {"descriptions": checked})


class DocumentsRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    documents: Documents

    def order(self) -> Order:
        return Order()


PostedRole = Literal["correction", "representative"]

_POSTED_ROLE = (
    "`representative` if these are all the rows of some period, and not only the hard ones. "
    "They are then measured on too."
)


class ExamplesRequest(DocumentsRequest):
    role: PostedRole = Field("correction", description=_POSTED_ROLE)
    reviewed: bool = Field(False, description="Note that a person has looked at these labels.")

    def order(self) -> Order:
        return Order(parameters={"role": self.role, "reviewed": self.reviewed})


class TrainRequest(DocumentsRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "tickets",
                    "documents": [
                        {"text": "refund my invoice", "label": "billing"},
                        {"text": "my parcel is late", "label": "shipping"},
                    ],
                }
            ]
        },
    )

    name: Name
    documents: Documents = Field([], description="With `descriptions` there need be none.")
    descriptions: Descriptions | None = Field(None, description=_DESCRIPTIONS)
    unlabelled: Pool | None = Field(None, description=_UNLABELLED)
    options: dict[str, Any] | None = Field(None, description="As `textcat.train` takes them.")
    validation: Documents | None = Field(None, description="Never trained on; the report's rows.")
    label_map: NewNames | None = Field(None, description="Old label to new, or to null to drop.")
    activate: bool = True

    def order(self) -> Order:
        return _training_order(self.name, self.options or {}, self.activate)


def _add_files(schema: dict[str, Any], shape: type["FileForm"]) -> None:
    files = {name: {"type": "string", "format": "binary"} for name in shape.file_fields}
    schema["properties"] = files | schema["properties"]
    if shape.needs_file():
        schema.setdefault("required", []).append("file")


class FileForm(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_add_files)
    file_fields: ClassVar[tuple[str, ...]] = ("file",)

    text: list[str] = Field([], description="The columns of texts; found if left out.")
    sheet: str | None = Field(None, description="The sheet of `file`, or a file inside it.")
    encoding: str | None = Field(None, description="Of uploaded text files; found if left out.")

    @classmethod
    def needs_file(cls) -> bool:
        return "file" in cls.file_fields and "descriptions" not in cls.file_fields


class DocumentsForm(FileForm):
    label: list[str] = Field([], description="The columns of labels; found if left out.")
    label_separator: str | None = Field(
        None, description="Between a cell's labels; `none` keeps it whole."
    )
    id: str | None = Field(None, description="The column that names each row.")
    time: str | None = Field(None, description="The column of each row's date, or `false`.")
    group: str | None = Field(None, description="The column that says whose each row is.")
    fields: list[str] = Field([], description="Further columns to learn from.")
    levels: list[str] = Field([], description="The columns of a label's levels, top first.")

    def wanted(self) -> Wanted:
        time = time_setting(self.time)
        return Wanted(
            self.text,
            self.label,
            self.id,
            self.label_separator,
            time,
            self.group or None,
            [*filter(None, self.fields)],
            [*filter(None, self.levels)],
        )

    def order(self) -> Order:
        return Order()


class ExamplesForm(DocumentsForm):
    role: PostedRole = Field("correction", description=_POSTED_ROLE)

    def order(self) -> Order:
        return Order(parameters={"role": self.role})


class OptionsForm(DocumentsForm):
    model_config = ConfigDict(extra="allow")

    options: Json[dict[str, Any]] | None = None

    def all_options(self) -> dict[str, Any]:
        return (self.options or {}) | (self.model_extra or {})


class TrainForm(OptionsForm):
    """Any other field is an option, as in `method=knn`."""

    file_fields = ("file", "validation", "descriptions", "unlabelled")

    name: Name
    label_map: Json[NewNames] | None = None
    activate: bool = True

    def order(self) -> Order:
        return _training_order(self.name, self.all_options(), self.activate)


def _training_order(name: str, options: dict[str, Any], activate: bool) -> Order:
    Options.parse(options)
    return Order(name, options, {"activate": activate})


Activate = bool | Literal["if_not_worse"]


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
    descriptions: Descriptions | None = Field(None, description="Replace the active version's.")
    unlabelled: Pool | None = Field(
        None, description="Replaces the stored pool; an empty list removes it."
    )
    label_map: CheckedNames | None = Field(
        None, description="Old label to new, or to null to retire."
    )
    activate: Activate = "if_not_worse"

    def order(self) -> Order:
        return Order(
            None, self.options or {}, {"activate": self.activate, "label_map": self.label_map}
        )


class RetrainForm(OptionsForm):
    """Any other field is an option, as in `method=knn`."""

    file_fields = ("validation", "descriptions", "unlabelled")

    label_map: Json[CheckedNames] | None = None
    activate: Activate = "if_not_worse"

    def order(self) -> Order:
        return Order(
            None, self.all_options(), {"activate": self.activate, "label_map": self.label_map}
        )
