"""Methods that decide from the most similar training texts."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from textcat.options.methods.base import Changes, LearnerOptions
from textcat.options.shape import Shape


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
