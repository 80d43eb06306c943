"""What the learners that apply Bayes' rule add to each label's log-likelihood."""

import numpy as np

from textcat.data.labels import LabelSet
from textcat.display.wording import listing
from textcat.errors import OptionError
from textcat.options.group import suggestion
from textcat.options.methods.densities import Priors
from textcat.runtime.arrays import Array

_NEVER = 1e-9  # the prior of what the rows do not show, as happens to a rare label in a fold


def log_priors(shares: Array, labels: LabelSet, priors: Priors) -> Array:
    """ln π for each label, up to a constant. With several labels to a text, ln π/(1 − π).

    `shares` are those of the training rows that have each label.
    """
    if priors != "data":
        wanted = _in_order(priors, labels) if isinstance(priors, dict) else 0.5
        shares = np.where((shares > 0) & (shares < 1 - _NEVER), wanted, shares)
    shares = shares.clip(_NEVER, 1 - _NEVER)
    return np.log(shares / (1 - shares) if labels.multi_label else shares)


def _in_order(priors: dict[str, float], labels: LabelSet) -> list[float]:
    names = list(labels.numbers)
    if unknown := sorted(priors.keys() - names):
        message = f"priors names labels that no text has: {listing(unknown)}."
        raise OptionError(f"{message} {suggestion(unknown[0], names)}".rstrip())
    if missing := [name for name in names if name not in priors]:
        raise OptionError(f"priors needs a value for every label. Add {listing(missing)}.")
    return [priors[name] for name in names]
