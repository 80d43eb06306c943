"""Logistic regression."""

from textcat.options.methods.base import LearnerOptions, Penalty


class LogisticOptions(LearnerOptions):
    method, contender = "logistic", True

    l2_penalty: Penalty = 0.005
