"""Methods that sum up each label in one or a few vectors."""

from typing import Literal

from pydantic import Field

from textcat.errors import OptionError
from textcat.options.common import FeatureOptions
from textcat.options.methods.base import VARIANT, Changes, CorpusShape, LearnerOptions


class RocchioOptions(LearnerOptions):
    method, contender = "rocchio", True

    prototypes: int = Field(
        1, ge=1, le=256, examples=[3], description="The most vectors that stand for one label."
    )
    variant: Literal["kmeans", "em"] = Field("kmeans", description=VARIANT)

    @property
    def gives_log_odds(self) -> bool:
        return self.variant == "em"

    @property
    def fits_in_shards(self) -> bool:
        return self.variant == "kmeans" and self.prototypes == 1

    def defaults_for(self, shape: CorpusShape) -> Changes:
        features: Changes = {"subwords": False} if shape.has_many_words else {"idf": "plain"}
        return features | {"svd": 200, "prototypes": 4} if self.variant == "em" else features

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        if self.variant == "em" and not features.svd:
            raise OptionError(
                "variant='em' needs svd: over all terms, the variances would drown the distances. "
                "Set svd, or use variant='kmeans'."
            )
        if self.variant == "em" and shape.multi_label:
            raise OptionError(
                "variant='em' gives each text one label, and these have several. "
                "Use variant='kmeans'."
            )


class CentroidOptions(LearnerOptions):
    method = "centroid"

    def defaults_for(self, shape: CorpusShape) -> Changes:
        return {"idf": "plain"} | ({"tf": "boolean", "ngrams": 1} if shape.has_many_words else {})
