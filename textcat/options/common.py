"""The options that every method takes."""

import json
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from textcat.options.group import Group
from textcat.options.languages import check_stem, read_stop_words

Share = Annotated[float, Field(ge=0, le=1)]

BY_LABEL = "min_confidence", "target_recall", "costs", "class_weight"
"""The options that can have a value for each label."""

TERMS_TO_PROJECT = 30_000
"""`max_terms` under `svd`: each takes a row of the projection, and rare ones hardly move it."""


def _read_bytes(value: Any) -> Any:
    match = re.fullmatch(r"(\d+\.?\d*)\s*([kmg])b?", str(value).strip().lower()[:30])
    return int(float(match[1]) * 1000 ** " kmg".index(match[2])) if match else value


def _read_by_label(value: Any) -> Any:
    """Return a mapping with its labels as strings. A flag spells one in JSON or as `a=2,b=3`."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    elif isinstance(value, str) and "=" in value.rpartition(",")[2]:
        value = dict(re.findall(r"\s*+([^=]+?)\s*+=\s*+([^,]*+),?", value[:100_000]))
    return {str(label): value[label] for label in value} if isinstance(value, Mapping) else value


_READ_BY_LABEL = BeforeValidator(_read_by_label)
_Factor = Annotated[float, Field(gt=0, le=1e6)]


def _read_path(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class FeatureOptions(Group):
    clean: Literal["auto", "none", "html", "email"] = Field(
        "auto", description="What markup to take out of every text; auto goes by the training rows."
    )
    tf: Literal["raw", "boolean", "log", "augmented", "max", "bm25"] = Field(
        "log", description="How a term's count in a text becomes a weight."
    )
    idf: Literal["plain", "smooth", "entropy", "none"] = Field(
        "entropy", description="How a term is weighted across texts; entropy uses the labels."
    )
    norm: Literal["l2", "none"] = Field("l2", description="Whether vectors are scaled to length 1.")
    ngrams: int = Field(2, ge=1, le=5, description="The longest phrase, in words.")
    subwords: bool = Field(
        True, description="Whether pieces of words, 3 to 5 characters long, are terms too."
    )
    min_df: int | None = Field(
        None,
        ge=1,
        description="Drop terms that occur in fewer texts than this. If unset, a large corpus with "
        "entropy weights drops the phrases and subwords of under three texts. Unless it is 1, "
        "it also drops weak ones.",
    )
    max_terms: int | None = Field(
        500_000, ge=1, description="Keep only this many terms, those in the most texts."
    )
    stop_words: Annotated[list[str] | str | None, BeforeValidator(read_stop_words)] = Field(
        None, description="Words to leave out: a list, words between commas, or a language."
    )
    stem: Annotated[str, AfterValidator(check_stem)] | None = Field(
        None, description="Cut words to their stems in this Snowball language, such as english."
    )
    svd: int | None = Field(
        None, ge=1, le=4096, description="Learn from this many latent dimensions, not from terms."
    )
    encoder: Annotated[str, BeforeValidator(_read_path), Field(min_length=1)] | None = Field(
        None, description="A pretrained model of what texts mean: a hub name, or a folder."
    )
    encoder_weight: float | None = Field(
        None, ge=0, le=100, description="Its weight beside the terms; by default found by trial."
    )
    encoder_prefix: str | None = Field(
        None,
        max_length=2000,
        description="What the encoder reads before each text, in place of its own prompt.",
    )

    @model_validator(mode="after")
    def _has_an_encoder_to_set(self) -> Self:
        for name in ("encoder_weight", "encoder_prefix"):
            if getattr(self, name) is not None and self.encoder is None:
                raise ValueError(f"{name} is an encoder's: set encoder, or leave it out")
        return self


class DecisionOptions(Group):
    target_precision: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None, description="Answer only where this share of answers will be right."
    )
    min_confidence: Share | dict[str, Share] = Field(
        0.0, description="Answer only at this confidence or above: one number, or one per label."
    )
    max_labels: int | None = Field(
        None, ge=1, description="The most labels that a multi-label model gives one text."
    )
    target_recall: Annotated[dict[str, Annotated[Share, Field(gt=0)]] | None, _READ_BY_LABEL] = (
        Field(
            None, description="Give a label to at least this share of its texts, as in fraud=0.9."
        )
    )
    costs: Annotated[dict[str, _Factor] | None, _READ_BY_LABEL] = Field(
        None, description="What missing a label costs where another error costs 1, as in fraud=20."
    )

    @field_validator("min_confidence", mode="before")
    @classmethod
    def _read_thresholds(cls, value: Any) -> Any:
        return 0.0 if value is None else _read_by_label(value)

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.target_precision and self.min_confidence:
            raise ValueError("target_precision and min_confidence both set the threshold: give one")
        return self


class TrainingOptions(Group):
    hierarchy: str | None = Field(
        None,
        min_length=1,
        max_length=10,
        description="What stands between a label's levels, as in ' > '.",
    )
    class_weight: Annotated[Literal["balanced"] | dict[str, _Factor] | None, _READ_BY_LABEL] = (
        Field(
            None,
            description="How much each label's rows count, as in fraud=5, or all labels alike.",
        )
    )
    field_weight: float | None = Field(
        None, ge=0, le=100, description="Each field's weight beside the text; by default by trial."
    )
    distil: bool = Field(
        False,
        description="Let the encoder teach on unlabelled texts, and save a model without it.",
    )
    calibrate: bool = Field(
        True, description="Whether to hold rows out for the report and the probabilities."
    )
    max_size: Annotated[int, BeforeValidator(_read_bytes), Field(ge=1)] | None = Field(
        None, description="The largest model file, in bytes or as in 5MB."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds the folds and the solvers.")
    threads: int | None = Field(
        None, ge=1, le=1024, description="How many cores to use; by default all."
    )


class Minimums(Group):
    """What `evaluate` requires of a model."""

    min_accuracy: Share | None = None
    min_recall: Annotated[dict[str, Share] | None, _READ_BY_LABEL] = None
