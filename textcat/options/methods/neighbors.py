"""Methods that decide from the most similar training texts."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import Changes, CorpusShape, LearnerOptions, Penalty
from textcat.options.methods.kernels import Degree, Gamma, KernelName, check_kernel

NARROWEST, WIDEST = 1e-3, 1e6
LARGEST_NEIGHBORHOOD = 1000  # a query's cost is cubic in this
LEAST_PENALTY = 1e-4  # the local systems are made of float32 products, and less would fit rounding

_K = "How many of the nearest training texts decide."
_BANDWIDTH = "h in the weight exp(−distance²/2h²)."
_TERM_POWER = 0.25

Bandwidth = Annotated[float, Field(ge=NARROWEST, le=WIDEST, description=_BANDWIDTH)]
LocalPenalty = Annotated[Penalty, Field(ge=LEAST_PENALTY)]


class KnnOptions(LearnerOptions):
    method, contender = "knn", True

    k: int | None = Field(15, ge=1, le=10_000, description=_K)
    vote: Literal["majority", "similarity", "inverse_distance", "parzen", "pool"] = Field(
        "similarity", description="How much each neighbour's vote counts."
    )
    bandwidth: Bandwidth | None = Field(None, description=_BANDWIDTH, examples=[0.3])
    metric: Literal["cosine", "euclidean"] = Field(
        "cosine", description="How the distance between texts is measured."
    )
    term_weights: Literal["chi_squared", "information_gain"] | None = Field(
        None, description="Weigh each term in the distance by what it says about the labels."
    )
    term_power: float = Field(
        _TERM_POWER, ge=0, le=2, description="The power to which term_weights are raised."
    )

    def defaults_for(self, shape: CorpusShape) -> Changes:
        if self.vote == "parzen" or self.bandwidth:
            return _terms_for(shape) | {"vote": "parzen", "k": None, "bandwidth": 0.2}
        if self.vote == "pool":
            return _terms_for(shape) | {"k": min(5, max(1, _voters_for(shape) // 3))}
        return _terms_for(shape) | {"k": _voters_for(shape)}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if self.vote == "parzen" and self.bandwidth is None:
            raise OptionError("vote='parzen' needs a bandwidth. Give one, or leave it out.")
        if self.vote != "parzen" and self.bandwidth is not None:
            raise OptionError(
                f"vote={self.vote!r} has no bandwidth. Leave it out, or use vote='parzen'."
            )
        if self.vote != "parzen" and self.k is None:
            raise OptionError("Only with vote='parzen' can every text vote. Give k a number.")
        if self.vote == "pool" and shape.multi_label:
            raise OptionError("vote='pool' picks one label for a text. Use vote='similarity'.")
        if self.term_weights is None and self.term_power != _TERM_POWER:
            raise OptionError("term_power needs term_weights, such as 'chi_squared'.")
        if self.term_weights and features.svd:
            raise OptionError("term_weights weighs terms, which svd replaces. Leave one out.")

    def alternatives(self) -> Sequence[Changes]:
        return [{"k": max(1, self.k // 2)}, {"k": 2 * self.k}] if self.k else []


class AdaptiveKnnOptions(LearnerOptions):
    method = "adaptive_knn"

    k: int = Field(12, ge=1, le=LARGEST_NEIGHBORHOOD // 4, description=_K)
    l2_penalty: LocalPenalty = 1.0  # with less, votes are so often unanimous that none stands out

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return _terms_for(shape) | {"k": min(self.k, _voters_for(shape))}


class LocalRegressionOptions(LearnerOptions):
    method = "local_regression"

    k: int = Field(80, ge=1, le=LARGEST_NEIGHBORHOOD, description=_K)
    bandwidth: Bandwidth = 1.0
    l2_penalty: LocalPenalty = 0.4

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return _terms_for(shape) | {"k": min(self.k, shape.texts)}


class SparseCodingOptions(LearnerOptions):
    method = "sparse_coding"

    k: int = Field(80, ge=1, le=LARGEST_NEIGHBORHOOD, description=_K)
    l1_penalty: float = Field(
        0.05, ge=LEAST_PENALTY, le=1e9, description="μ in: a text's squared residual + μ‖code‖₁."
    )
    kernel: KernelName = "rbf"
    gamma: Gamma = 1.0
    degree: Degree = 2

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return _terms_for(shape) | {"k": min(self.k, shape.texts)}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        check_kernel(self)


def _terms_for(shape: CorpusShape) -> Changes:
    return {"ngrams": 1, "subwords": False} if shape.has_many_words else {}


def _voters_for(shape: CorpusShape) -> int:
    per_label = shape.texts / shape.labels
    k = round(min(30, max(0.7 * per_label**0.5, min(9, per_label / 2), 1)))
    # Ranking the second and third labels takes more votes.
    return max(k, min(25, shape.texts // 10)) if shape.multi_label else k
