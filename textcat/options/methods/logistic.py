"""Logistic regression."""

from typing import Literal

from pydantic import Field

from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import Changes, CorpusShape, LearnerOptions

_LEAST_PENALTY = 1e-9
# A batch solver passes over all weights, terms × labels, some hundreds of times.
_BATCH_WEIGHTS, _FEWEST_TERMS, _MOST_TERMS = 1_000_000, 5_000, 30_000


class LogisticOptions(LearnerOptions):
    method, contender = "logistic", True

    l2_penalty: float = Field(0.005, ge=0, le=1e9, description="λ in: summed loss + λ‖W‖².")
    l1_penalty: float = Field(
        0.0,
        ge=0,
        le=1e9,
        examples=[0.02],
        description="λ₁ in: summed loss + λ₁‖W‖₁. It leaves most weights at exactly 0.",
    )
    solver: Literal[
        "coordinate_descent", "gradient_descent", "newton", "sgd", "lbfgs", "proximal"
    ] = Field("coordinate_descent", description="How the optimum is found.")

    @property
    def gives_log_odds(self) -> bool:
        return True

    @property
    def fits_in_shards(self) -> bool:
        return self.solver == "coordinate_descent" and not self.l1_penalty

    def defaults_for(self, shape: CorpusShape) -> Changes:
        if not self.l1_penalty and self.solver in ("coordinate_descent", "sgd"):
            return {"l2_penalty": shape.penalty(self.l2_penalty)}
        terms = min(max(_BATCH_WEIGHTS // shape.labels, _FEWEST_TERMS), _MOST_TERMS)
        defaults: Changes = {"max_terms": terms}
        if shape.has_many_words:
            defaults |= {"ngrams": 1, "subwords": False}
        if self.l1_penalty:
            defaults |= {"solver": "proximal", "l2_penalty": 0.0}
        return defaults

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if self.l1_penalty and self.solver != "proximal":
            raise OptionError(
                f"solver={self.solver!r} cannot leave weights at 0, as l1_penalty asks. "
                "Use solver='proximal', or leave l1_penalty out."
            )
        if max(self.l1_penalty, self.l2_penalty) < _LEAST_PENALTY:
            raise OptionError(
                "Without a penalty, the weights grow for ever on texts that can be told apart. "
                f"Set l2_penalty or l1_penalty to {_LEAST_PENALTY} or more."
            )
