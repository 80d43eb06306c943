"""Each method's own options, and the defaults that suit it.

A method's name is also its module in `textcat.learners`. Defaults were chosen on held-out training
rows of the public corpora.
"""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from textcat.options.group import Group
from textcat.options.shape import Shape

Changes = dict[str, Any]
Penalty = Annotated[
    float, Field(ge=1e-9, le=1e9, description="λ in: summed loss + λ‖W‖². An SVM's C is 1/2λ.")
]

METHODS: dict[str, type["LearnerOptions"]] = {}


class LearnerOptions(Group):
    method: ClassVar[str]
    contender: ClassVar[bool] = False
    """Whether `auto` tries the method, and `compare` shows it unasked."""

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        METHODS[cls.method] = cls

    def defaults_for(self, shape: Shape) -> Changes:
        """Defaults, for features too, that differ by method or follow the training rows."""
        return {}

    def alternatives(self) -> Sequence[Changes]:
        """Changes to these options that `auto` should try."""
        penalty = getattr(self, "l2_penalty", None)
        penalties = (penalty / 3, penalty * 3) if penalty else ()
        return [{"l2_penalty": float(f"{value:.2g}")} for value in penalties]


class SvmOptions(LearnerOptions):
    method, contender = "svm", True

    l2_penalty: Penalty = 0.5

    def defaults_for(self, shape: Shape) -> Changes:
        if shape.multi_label and not shape.has_many_words:  # tags on short texts are noisy
            return {"l2_penalty": 1.0}
        # Among many labels each has few texts of its own, which must pull harder.
        return {"l2_penalty": 0.25} if shape.labels >= 5 else {}


class LogisticOptions(LearnerOptions):
    method, contender = "logistic", True

    l2_penalty: Penalty = 0.005


class LeastSquaresOptions(LearnerOptions):
    method, contender = "least_squares", True

    l2_penalty: Penalty = 0.5


class RocchioOptions(LearnerOptions):
    method, contender = "rocchio", True

    def defaults_for(self, shape: Shape) -> Changes:
        return {"subwords": False} if shape.has_many_words else {"idf": "plain"}


class KnnOptions(LearnerOptions):
    method, contender = "knn", True

    k: int = Field(15, ge=1, le=10_000, description="How many neighbours vote.")
    vote: Literal["majority", "similarity"] = Field(
        "similarity", description="How much each neighbour's vote counts."
    )

    def defaults_for(self, shape: Shape) -> Changes:
        per_label = shape.texts / shape.labels
        k = round(min(30, max(0.7 * per_label**0.5, min(9, per_label / 2), 1)))
        if shape.multi_label:  # ranking the second and third labels takes more votes
            k = max(k, min(25, shape.texts // 10))
        return {"k": k, "ngrams": 1, "subwords": False} if shape.has_many_words else {"k": k}

    def alternatives(self) -> Sequence[Changes]:
        return [{"k": max(1, self.k // 2)}, {"k": 2 * self.k}]


class AutoOptions(LearnerOptions):
    """Not a learner: `training.search` replaces it by the one that does best."""

    method = "auto"

    time_budget: float = Field(60, gt=0, description="Seconds for the search and the training.")

    def defaults_for(self, shape: Shape) -> Changes:
        # Texts are counted once, with the longest phrases that the search tries.
        return {"ngrams": 3}
