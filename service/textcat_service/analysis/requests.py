"""The requests to audit, compare, score and look for uncertain texts."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from textcat import OptionError
from textcat.hosting import Minimums, Options, Wanted, candidate_options
from textcat_service.training.requests import (
    DocumentsForm,
    DocumentsRequest,
    FileForm,
    Key,
    OptionsForm,
    Order,
)

OutputFormat = Literal["csv", "tsv", "xlsx", "jsonl", "ndjson", "json", "parquet"]

_METHODS = 'Names of methods, or "all". By default the usual contenders.'


_AGAINST = "A version that this one must not be really worse than, on any label."
_MIN_ACCURACY, _MIN_RECALL = "The accuracy that it must reach.", "The recalls that it must reach."

Version = Annotated[int, Field(ge=1, lt=2**31)]


class EvaluateRequest(DocumentsRequest):
    against: Version | None = Field(None, description=_AGAINST)
    min_accuracy: float | None = Field(None, description=_MIN_ACCURACY)
    min_recall: dict[str, float] | None = Field(None, description=_MIN_RECALL)

    def order(self) -> Order:
        return _evaluation_order(self.against, self.min_accuracy, self.min_recall)


class EvaluateForm(DocumentsForm):
    against: Version | None = Field(None, description=_AGAINST)
    min_accuracy: float | None = Field(None, description=_MIN_ACCURACY)
    min_recall: list[str] = Field([], description=f"{_MIN_RECALL} Each is LABEL=X, or JSON.")

    def wanted(self) -> Wanted:
        wanted = super().wanted()
        return replace(wanted, time=wanted.time or False)

    def order(self) -> Order:
        return _evaluation_order(self.against, self.min_accuracy, ",".join(self.min_recall) or None)


class AuditRequest(DocumentsRequest):
    options: dict[str, Any] | None = Field(None, description="As `textcat.audit` takes them.")

    def order(self) -> Order:
        return _audit_order(self.options or {})


class AuditForm(OptionsForm):
    """Any other field is an option, as in `method=knn`."""

    def order(self) -> Order:
        return _audit_order(self.all_options())


class CompareRequest(DocumentsRequest):
    methods: list[str] | Literal["all"] | None = Field(None, description=_METHODS)
    options: dict[str, Any] | None = Field(None, description="As `textcat.compare` takes them.")

    def order(self) -> Order:
        return _comparison_order(self.methods, self.options or {})


class CompareForm(OptionsForm):
    """Any other field is an option, as in `ngrams=1`."""

    methods: list[str] = Field([], description=_METHODS)

    def order(self) -> Order:
        return _comparison_order(",".join(self.methods), self.all_options())


class PreviewForm(DocumentsForm):
    labelled: bool = Field(True, description="False reads the texts alone, as a pool.")


class ScoreForm(FileForm):
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = Field(
        None, description="Rows below it need review, in place of the model's threshold."
    )
    format: OutputFormat | None = Field(None, description="By default the upload's, or else CSV.")


class UncertainForm(FileForm):
    limit: int = Field(100, ge=1, le=1000, description="How many texts to give.")


_HowMany = Annotated[int, Field(ge=1, le=1000, description="How many texts to give.")]
_Random = Annotated[bool, Field(description="Draw a fair sample, to post as `representative`.")]
_Seed = Annotated[int, Field(ge=0, lt=2**53, description="Seeds that draw.")]
_MostTopics = Annotated[int | None, Field(ge=1, le=1000, description="The most topics.")]


class SuggestRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{}]})

    n: _HowMany = 100
    random: _Random = False
    seed: _Seed = 0
    exclude: list[Key] = Field([], description="The ids of texts that were skipped.")


class DiscoverRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{}]})

    n: _MostTopics = None


class PoolForm(FileForm):
    encoder: str | None = Field(None, description="Tells which texts are alike.")


class SuggestForm(PoolForm):
    """The texts in the file `exclude` are left out."""

    file_fields = ("file", "exclude")

    n: _HowMany = 100
    random: _Random = False
    seed: _Seed = 0


class DiscoverForm(PoolForm):
    n: _MostTopics = None


def _evaluation_order(against: int | None, min_accuracy: float | None, min_recall: object) -> Order:
    minimums = Minimums.parse({"min_accuracy": min_accuracy, "min_recall": min_recall})
    return Order(parameters={"against": against, "minimums": minimums.model_dump()})


def _audit_order(options: dict[str, Any]) -> Order:
    if Options.parse(options).learner.method == "auto":
        raise OptionError("An audit needs one method rather than auto. Name one, or leave it out.")
    return Order(options=options)


def _comparison_order(methods: str | list[str] | None, options: dict[str, Any]) -> Order:
    learners = [each.learner for each in candidate_options(methods, options)]
    if not learners:
        raise OptionError("methods names none. Give some, such as svm and knn, or leave it out.")
    # An order's options must be valid by themselves, which those of only some methods are not.
    of_learners = {name for learner in learners for name in type(learner).model_fields}
    own = {name: options[name] for name in options.keys() & of_learners}
    shared = {name: options[name] for name in options.keys() - of_learners}
    names = [learner.method for learner in learners]
    return Order(options=shared, parameters={"comparing": {"methods": names, **own}})
