"""Which trainings can work in shards. The others need all their rows in one machine's memory."""

from itertools import chain
from typing import NamedTuple

from textcat.data.corpus import Corpus, as_list
from textcat.data.examples import label_lists
from textcat.display.wording import listing
from textcat.options.methods import METHODS
from textcat.options.methods.base import CorpusShape
from textcat.options.methods.machines import LabelTreeOptions
from textcat.options.resolved import Options
from textcat.training.request import Request
from textcat.training.shards.bundles import are_many, characters_in


class Obstacle(NamedTuple):
    cause: str
    mend: str


def obstacle(
    options: Options, *, fields: bool, pool: bool, times_and_groups: bool
) -> Obstacle | None:
    """Return what keeps a training from working in shards, if anything does."""
    features, learner = options.features, options.learner
    if not type(learner)().fits_in_shards:
        able = [name for name, group in METHODS.items() if group().fits_in_shards]
        return Obstacle(f"method={learner.method!r}", f"use {listing(able, 20, 'or')}")
    in_the_way = {
        f"{name}={value!r}": not type(learner)(**{name: value}).fits_in_shards
        for name, value in learner.model_dump(exclude_defaults=True).items()
    } | {
        "an encoder": features.encoder,
        "svd": features.svd,
        "max_size": options.training.max_size,
        "fields": fields,
        "descriptions or unlabelled texts": pool,
        "time and group together": times_and_groups,
    }
    return next((Obstacle(name, "do without") for name in in_the_way if in_the_way[name]), None)


def obstacle_in(corpus: Corpus, options: Options, *, pool: bool) -> Obstacle | None:
    has_times = corpus.times is not None and not corpus.time_is_guessed
    has_both = has_times and corpus.groups is not None
    return obstacle(options, fields=corpus.fields is not None, pool=pool, times_and_groups=has_both)


def is_better_in_shards(corpus: Corpus, request: Request) -> bool:
    """Whether a corpus that is in memory anyway is large, and needs no label tree.

    A tree's branches hold their rows whole, so shards would save it little.
    """
    if not are_many(len(corpus), characters_in(corpus)):
        return False
    if obstacle_in(corpus, request.options, pool=request.has_pool):
        return False
    labels = set(chain.from_iterable(label_lists(as_list(corpus.labels, "labels"))[0]))
    shape = CorpusShape(len(corpus), len(labels), False, False)
    return not isinstance(request.options.with_defaults(shape).learner, LabelTreeOptions)
