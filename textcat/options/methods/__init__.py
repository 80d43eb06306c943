"""Each method's own options and the defaults that suit it, one module to a family.

Defaults were chosen on held-out training rows of the public corpora.
"""

from importlib import import_module

from textcat.options.methods.base import METHODS, Changes, LearnerOptions

__all__ = ["METHODS", "Changes", "LearnerOptions"]

# Importing a family registers its methods, in the order in which help and the manual list them.
_FAMILIES = "machines", "logistic", "regression", "prototypes", "densities", "neighbors", "auto"

for _family in _FAMILIES:
    import_module(f"{__name__}.{_family}")
