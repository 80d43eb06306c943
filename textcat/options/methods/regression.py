"""Regression on one-hot targets."""

from typing import Annotated, Literal

from pydantic import Field

from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import Changes, CorpusShape, LearnerOptions, Penalty
from textcat.options.methods.kernels import Degree, Gamma, KernelName, check_kernel

SMALL_SIDE = 1_500
"""The most texts or terms whose Gram matrix `least_squares` factors: about a second's work."""

_LEAST_TO_DESCEND = 1e-9
_MOST_EXACT_TEXTS, _LANDMARKS = 16_000, 4_000


class LeastSquaresOptions(LearnerOptions):
    method, contender = "least_squares", True

    l2_penalty: Annotated[float, Field(ge=0, le=1e9)] | Literal["gcv"] = Field(
        0.5,
        description="λ in: summed loss + λ‖W‖², or 'gcv' to choose it from the training texts.",
        examples=[0],
    )
    solver: Literal["coordinate_descent", "primal", "dual"] = Field(
        "coordinate_descent", description="How the optimum is found."
    )

    @property
    def fits_in_shards(self) -> bool:
        has_penalty = self.l2_penalty != "gcv" and not self._is_unpenalised
        return self.solver == "coordinate_descent" and has_penalty

    def defaults_for(self, shape: CorpusShape) -> Changes:
        if self._is_unpenalised:
            return {"solver": "dual" if shape.texts <= SMALL_SIDE else "primal"}
        return {} if self.l2_penalty == "gcv" else {"l2_penalty": shape.penalty(self.l2_penalty)}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if self._is_unpenalised and self.solver == "coordinate_descent":
            raise OptionError(
                f"solver='coordinate_descent' needs an l2_penalty of {_LEAST_TO_DESCEND} or more. "
                "Use solver='primal'."
            )
        if self._is_unpenalised and self.solver == "dual" and shape.texts > SMALL_SIDE:
            raise OptionError(
                f"Without an l2_penalty, solver='dual' takes at most {SMALL_SIDE:,} texts, "
                f"and there are {shape.texts:,}. Use solver='primal'."
            )

    @property
    def _is_unpenalised(self) -> bool:
        return self.l2_penalty != "gcv" and self.l2_penalty < _LEAST_TO_DESCEND


class KernelRidgeOptions(LearnerOptions):
    method = "kernel_ridge"

    l2_penalty: Penalty = 0.1
    kernel: KernelName = "rbf"
    gamma: Gamma = 1.0
    degree: Degree = 2
    landmarks: int | None = Field(
        None,
        ge=1,
        description="How many training texts the model keeps to compare with. None keeps all.",
        examples=[100],
    )

    def defaults_for(self, shape: CorpusShape) -> Changes:
        defaults: Changes = {"landmarks": _LANDMARKS} if shape.texts > _MOST_EXACT_TEXTS else {}
        if shape.has_many_words:
            defaults |= {"ngrams": 1, "subwords": False}
            defaults |= {} if self.kernel == "linear" else {"gamma": 0.5}
        return defaults

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        check_kernel(self)
