"""Which trainings can work in shards. The others need all their rows in one machine's memory."""

from textcat.data.corpus import Corpus
from textcat.options.resolved import Options
from textcat.training.request import Request
from textcat.training.shards.bundles import are_many, characters_in


def obstacle(options: Options, *, fields: bool, pool: bool, times_and_groups: bool) -> str | None:
    """Name what keeps a training from working in shards, if anything does."""
    features, learner, given = options.features, options.learner, options.given
    own = [f"{name}={given[name]!r}" for name in type(learner).model_fields if name in given]
    obstacles = {
        ", ".join([f"method={learner.method!r}", *own]): not learner.fits_in_shards,
        "an encoder": features.encoder,
        "svd": features.svd,
        "max_size": options.training.max_size,
        "fields": fields,
        "descriptions or unlabelled texts": pool,
        "time and group together": times_and_groups,
    }
    return next((name for name, is_in_the_way in obstacles.items() if is_in_the_way), None)


def is_better_in_shards(corpus: Corpus, request: Request) -> bool:
    has_times = corpus.times is not None and not corpus.time_is_guessed
    return are_many(len(corpus), characters_in(corpus)) and not obstacle(
        request.options,
        fields=corpus.fields is not None,
        pool=request.has_pool,
        times_and_groups=has_times and corpus.groups is not None,
    )
