"""`python -m textcat.cli.warm` compiles every kernel, so that no later run has to."""

import pickle
import warnings
from typing import Any

import textcat
from textcat.options.catalogue import variations

_TEXTS = [f"{topic} number {number}" for topic in ("refund", "parcel") for number in range(30)]
_LABELS = [text.split()[0] for text in _TEXTS]


def warm() -> None:
    warnings.simplefilter("ignore", textcat.TextcatWarning)
    # A size limit makes the weights one byte each, which has kernels of its own.
    trials: list[dict[str, Any]] = [{"max_size": 10**6}, {"svd": 2}, *variations()]
    for options in trials:
        model = pickle.loads(pickle.dumps(textcat.train(_TEXTS, _LABELS, **options)))
        model.classify("a refund", explain=True)
        model.classify_many(_TEXTS)
        model.predict_proba(_TEXTS)
        model.top_terms("refund")


if __name__ == "__main__":
    warm()
