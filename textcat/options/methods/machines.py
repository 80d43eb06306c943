"""Linear machines that keep a margin or count mistakes."""

from typing import Annotated, Literal

from pydantic import Field

from textcat.data.labels import SHORTLIST
from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import (
    PENALTY,
    VARIANT,
    Changes,
    CorpusShape,
    LearnerOptions,
    Penalty,
)
from textcat.options.methods.kernels import Degree, Gamma, KernelName, check_kernel

Multiclass = Annotated[
    Literal["one_vs_rest", "one_vs_one", "kesler"],
    Field(description="A machine for each label, one for each pair, or one for all labels."),
]
_MOST_PAIRED_LABELS = 300  # the weights of their 44,850 pairs take up to 180 MB


class SvmOptions(LearnerOptions):
    method, contender = "svm", True

    l2_penalty: Penalty = 0.5
    multiclass: Multiclass = "one_vs_rest"

    @property
    def fits_in_shards(self) -> bool:
        return self.multiclass != "one_vs_one"

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return {"l2_penalty": _hinge_penalty(shape)}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        _check_multiclass(self.multiclass, shape)


class LabelTreeOptions(LearnerOptions):
    method = "label_tree"

    l2_penalty: Penalty = 0.5
    beam: int = Field(
        6, ge=1, le=10_000, description="How many nodes of each level a text is scored in."
    )

    @property
    def fits_in_shards(self) -> bool:
        return True

    def scores_per_text(self, labels: int) -> int:
        return min(labels, SHORTLIST)

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if features.svd and shape.labels > SHORTLIST:
            raise OptionError(
                "A label tree needs sparse terms. Leave svd out, or use method='svm'."
            )


class PerceptronOptions(LearnerOptions):
    method = "perceptron"

    variant: Literal["online", "batch", "averaged", "dual"] = Field("averaged", description=VARIANT)
    multiclass: Multiclass = "one_vs_rest"
    kernel: KernelName = "linear"
    gamma: Gamma = 1.0
    degree: Degree = 2

    def defaults_for(self, shape: CorpusShape) -> Changes:
        defaults: Changes = {}
        if self.variant == "dual" or (self._has_kernel and "variant" not in self.model_fields_set):
            kernel = "polynomial" if "degree" in self.model_fields_set else "rbf"
            defaults = {"variant": "dual", "kernel": kernel}
        return defaults if shape.multi_label else defaults | {"multiclass": "kesler"}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        _check_multiclass(self.multiclass, shape)
        if self.variant != "dual" and self._has_kernel:
            raise OptionError(
                f"variant={self.variant!r} has no kernel, gamma or degree. Use variant='dual'."
            )
        if self.variant == "dual" and self.multiclass == "one_vs_one":
            raise OptionError(
                "multiclass='one_vs_one' is for linear machines. "
                "Use multiclass='kesler', or variant='averaged'."
            )
        check_kernel(self)

    @property
    def _has_kernel(self) -> bool:
        return bool(self.model_dump(include={"kernel", "gamma", "degree"}, exclude_defaults=True))


class RelaxationOptions(LearnerOptions):
    method = "relaxation"

    variant: Literal["online", "batch"] = Field("batch", description=VARIANT)
    margin: float = Field(
        1.0, ge=1e-6, le=1e6, description="The score that each training text should reach."
    )
    l2_penalty: Penalty | None = Field(None, description=PENALTY)
    multiclass: Multiclass = "one_vs_rest"

    def defaults_for(self, shape: CorpusShape) -> Changes:
        if self.variant == "online":
            return {}
        # Each loss is divided by ‖a‖², which is 2 for a unit vector with its constant.
        return {"l2_penalty": _hinge_penalty(shape) / 2}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        _check_multiclass(self.multiclass, shape)
        if self.variant == "online" and self.l2_penalty is not None:
            raise OptionError("Online relaxation has no l2_penalty. Use variant='batch'.")
        if self.variant == "batch" and self.l2_penalty is None:
            raise OptionError("Batch relaxation needs an l2_penalty. Give one, or leave it out.")


def _hinge_penalty(shape: CorpusShape) -> float:
    if shape.multi_label and not shape.has_many_words:  # tags on short texts are noisy
        return shape.penalty(1.0)
    # Among many labels each has few texts of its own, which must pull harder.
    return shape.penalty(0.25 if shape.labels >= 5 else 0.5)


def _check_multiclass(multiclass: Multiclass, shape: CorpusShape) -> None:
    if shape.multi_label and multiclass != "one_vs_rest":
        raise OptionError(
            f"multiclass={multiclass!r} sets labels against each other, so each text must have "
            "exactly one. Use multiclass='one_vs_rest'."
        )
    if multiclass == "one_vs_one" and shape.labels > _MOST_PAIRED_LABELS:
        raise OptionError(
            f"multiclass='one_vs_one' has room for the pairs of {_MOST_PAIRED_LABELS} labels, "
            f"and there are {shape.labels:,}. Use multiclass='one_vs_rest'."
        )
