"""Regression on one-hot targets."""

from textcat.options.methods.base import LearnerOptions, Penalty


class LeastSquaresOptions(LearnerOptions):
    method, contender = "least_squares", True

    l2_penalty: Penalty = 0.5
