"""The search among methods."""

from pydantic import Field

from textcat.data.labels import MANY_LABELS, SHORTLIST
from textcat.options.methods.base import Changes, CorpusShape, LearnerOptions


class AutoOptions(LearnerOptions):
    """Not a learner: `training.search` replaces it by the one that does best."""

    method = "auto"

    time_budget: float = Field(60, gt=0, description="Seconds for the search and the training.")

    def scores_per_text(self, labels: int) -> int:
        return SHORTLIST if labels > MANY_LABELS else labels

    def defaults_for(self, shape: CorpusShape) -> Changes:
        # Texts are counted once, with the longest phrases that the search tries.
        return {"ngrams": 3}
