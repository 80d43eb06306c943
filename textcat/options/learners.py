"""Each method's own options, and the feature defaults that suit it.

A method's name is also its module in `textcat.learners`. Defaults were chosen on held-out training
rows of the public corpora.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from textcat.options.group import Group

Penalty = Annotated[
    float, Field(ge=1e-9, le=1e9, description="λ in: summed loss + λ‖W‖². An SVM's C is 1/2λ.")
]

METHODS: dict[str, type["LearnerOptions"]] = {}


class LearnerOptions(Group):
    method: ClassVar[str]
    feature_defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        METHODS[cls.method] = cls


class SvmOptions(LearnerOptions):
    method = "svm"

    l2_penalty: Penalty = 0.5


class LogisticOptions(LearnerOptions):
    method = "logistic"

    l2_penalty: Penalty = 0.02


class LeastSquaresOptions(LearnerOptions):
    method = "least_squares"

    l2_penalty: Penalty = 0.5


class RocchioOptions(LearnerOptions):
    method = "rocchio"


class KnnOptions(LearnerOptions):
    method = "knn"
    feature_defaults: ClassVar[dict[str, Any]] = {"ngrams": 1, "subwords": False}

    k: int = Field(15, ge=1, le=10_000, description="How many neighbours vote.")
    vote: Literal["majority", "similarity"] = Field(
        "similarity", description="How much each neighbour's vote counts."
    )
