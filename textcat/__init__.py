"""Fast, calibrated text classification.

>>> model = textcat.train(textcat.read("tickets.csv"))
>>> model.classify("where is my card?").label
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textcat.data.corpus import Corpus
from textcat.errors import DataError, ModelFileError, OptionError, TextcatError, TextcatWarning

if TYPE_CHECKING:
    from textcat.batch.train import train
    from textcat.evaluation.audit import audit
    from textcat.evaluation.compare import compare
    from textcat.evaluation.evaluate import evaluate
    from textcat.features.terms.tokenizer import tokenize
    from textcat.features.vectorizer import Vectorizer
    from textcat.labelling.discover import discover
    from textcat.labelling.suggest import suggest
    from textcat.metrics.report import Report
    from textcat.model.loading import load
    from textcat.model.model import Model
    from textcat.model.prediction import Prediction
    from textcat.readers.read import read

__all__ = [
    "Corpus",
    "DataError",
    "Model",
    "ModelFileError",
    "OptionError",
    "Prediction",
    "Report",
    "TextcatError",
    "TextcatWarning",
    "Vectorizer",
    "audit",
    "compare",
    "discover",
    "evaluate",
    "load",
    "read",
    "suggest",
    "tokenize",
    "train",
]

# Numba and SciPy take most of a second to import, so each name is loaded on first use.
_HOMES = {
    "Model": "model.model",
    "Prediction": "model.prediction",
    "Report": "metrics.report",
    "Vectorizer": "features.vectorizer",
    "audit": "evaluation.audit",
    "compare": "evaluation.compare",
    "discover": "labelling.discover",
    "evaluate": "evaluation.evaluate",
    "load": "model.loading",
    "read": "readers.read",
    "suggest": "labelling.suggest",
    "tokenize": "features.terms.tokenizer",
    "train": "batch.train",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'textcat' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"textcat.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
