"""Methods that sum up each label in one or a few vectors."""

from textcat.options.methods.base import Changes, LearnerOptions
from textcat.options.shape import Shape


class RocchioOptions(LearnerOptions):
    method, contender = "rocchio", True

    def defaults_for(self, shape: Shape) -> Changes:
        return {"subwords": False} if shape.has_many_words else {"idf": "plain"}
