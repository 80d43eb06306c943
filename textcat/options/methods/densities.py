"""Methods that model how each label's texts are distributed."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import VARIANT, Changes, CorpusShape, LearnerOptions


def _read_priors(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    if isinstance(value, dict):
        return {str(label): prior for label, prior in value.items()}
    return value


Priors = Annotated[
    Literal["data", "uniform"] | dict[str, Annotated[float, Field(gt=0, lt=1)]],
    BeforeValidator(_read_priors),
    Field(description="How likely each label is before a text is read: a rule, or one per label."),
]


class GaussianOptions(LearnerOptions):
    method = "gaussian"

    covariance: Literal["isotropic", "shared", "isotropic_per_label", "diagonal", "full"] = Field(
        "shared", description="The form of the spread of each label's texts around their mean."
    )
    gamma: float = Field(
        0.9,
        ge=1e-4,
        le=1,
        description="How far a covariance is shrunk towards a single variance.",
    )
    priors: Priors = "data"
    variant: Literal["plain", "fisher"] = Field("plain", description=VARIANT)
    directions: int | None = Field(
        None,
        ge=1,
        examples=[5],
        description="How many of Fisher's directions to keep; by default 95% of the separation.",
    )

    @property
    def gives_log_odds(self) -> bool:
        return True

    def defaults_for(self, shape: CorpusShape) -> Changes:
        defaults: Changes = {"variant": "fisher"} if self.directions else {}
        if self.covariance == "isotropic":
            defaults["gamma"] = 1.0
        elif self.covariance == "full":
            defaults |= {"svd": 150, "gamma": 0.5}
        elif self.covariance == "shared" and not shape.has_many_words:
            defaults["gamma"] = 0.8
        return defaults

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if self.covariance == "isotropic" and self.gamma != 1:
            raise OptionError(
                "gamma shrinks a covariance towards covariance='isotropic', so it has no effect "
                "there. Leave it out, or use covariance='shared'."
            )
        if self.covariance == "full" and not features.svd:
            raise OptionError(
                "covariance='full' would take a terms × terms matrix for each label. "
                "Set svd, or use covariance='shared'."
            )
        if self.directions and self.variant != "fisher":
            raise OptionError("directions is for variant='fisher'. Set that, or leave it out.")
        if self.variant == "fisher" and self.covariance != "shared":
            raise OptionError(
                "variant='fisher' projects a shared covariance: use covariance='shared'."
            )
        if self.variant == "fisher" and shape.multi_label:
            raise OptionError(
                "variant='fisher' needs one label to a text. With several, variant='plain' "
                "already gives each label its own Fisher direction."
            )


class NaiveBayesOptions(LearnerOptions):
    method = "naive_bayes"

    variant: Literal["multinomial", "complement"] = Field("multinomial", description=VARIANT)
    smoothing: float = Field(
        0.01, ge=1e-9, le=1e9, description="What is added to each term's total in each label."
    )
    priors: Priors = "data"

    @property
    def gives_log_odds(self) -> bool:
        return self.variant == "multinomial"

    @property
    def fits_in_shards(self) -> bool:
        return True

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return {"priors": "uniform", "smoothing": 0.1} if self.variant == "complement" else {}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if dense := "svd" if features.svd else features.encoder and "encoder":
            raise OptionError(
                f"naive_bayes counts terms, and the dimensions of {dense} can be negative. "
                f"Leave {dense} out, or use method='gaussian' with covariance='diagonal'."
            )

    def alternatives(self) -> Sequence[Changes]:
        return [{"smoothing": float(f"{self.smoothing * factor:.2g}")} for factor in (1 / 3, 3)]
