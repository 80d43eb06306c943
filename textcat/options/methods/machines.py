"""Linear machines that keep a margin or count mistakes."""

from textcat.options.methods.base import Changes, LearnerOptions, Penalty
from textcat.options.shape import Shape


class SvmOptions(LearnerOptions):
    method, contender = "svm", True

    l2_penalty: Penalty = 0.5

    def defaults_for(self, shape: Shape) -> Changes:
        if shape.multi_label and not shape.has_many_words:  # tags on short texts are noisy
            return {"l2_penalty": 1.0}
        # Among many labels each has few texts of its own, which must pull harder.
        return {"l2_penalty": 0.25} if shape.labels >= 5 else {}
