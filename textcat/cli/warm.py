"""`textcat warm`"""

import pickle
import warnings
from time import perf_counter
from typing import Any

import textcat
from textcat.cli.terminal import progress_bar, say

_TEXTS = [f"{topic} number {number}" for topic in ("refund", "parcel") for number in range(30)]
_LABELS = [text.split()[0] for text in _TEXTS]
_FIELDS = {"team": _LABELS * 2}


def warm() -> None:
    """Compile the code of every method now, so that no later run has to."""
    from textcat.options.catalogue import variations
    from textcat.runtime.machine_code import expect_much_work, require_cache

    expect_much_work(wait=True)
    require_cache()
    started = perf_counter()
    say("Compiling the code of every method. It takes a minute or two, and less a second time.")
    # A size limit makes the weights one byte each, which has kernels of its own.
    linear: list[dict[str, Any]] = [{}, {"max_size": 10**6}]
    with_fields = [each | {"fields": _FIELDS} for each in linear]
    trials = [*linear, *with_fields, {"svd": 2}, *variations()]
    with warnings.catch_warnings(action="ignore"), progress_bar() as progress:
        for done, options in enumerate(trials, start=1):
            _use(options)
            if progress:
                progress("Compiling", done / len(trials))
        _use_shards()
    say(f"Done in {perf_counter() - started:.0f} s.")


def _use(options: dict[str, Any]) -> None:
    trained = textcat.train(_TEXTS * 2, _LABELS * 2, **options)
    for model in trained, pickle.loads(pickle.dumps(trained)):
        model.classify("a refund")
        model.classify("a refund", explain=True)
        model.classify_many(_TEXTS)
        model.predict_proba(_TEXTS)
        model.top_terms("refund")


def _use_shards() -> None:
    from textcat.batch.train import train_on
    from textcat.training.request import Request
    from textcat.training.shards.bundles import ManyRows

    request = Request.of({})
    texts = [f"{text} {'x' * row}" for row, text in enumerate(_TEXTS)]
    train_on(ManyRows.in_memory(textcat.Corpus(texts, _LABELS), None, request.options), request)
