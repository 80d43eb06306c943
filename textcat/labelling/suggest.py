"""Which texts of a pool to label next."""

import numbers
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np

from textcat.data.corpus import Corpus, as_list
from textcat.data.scores import Scores
from textcat.errors import DataError, OptionError
from textcat.features.geometry import clusters
from textcat.features.pool import MOST_TEXTS, Pool, Texts, keys_of
from textcat.features.terms.fingerprints import templates
from textcat.labelling.vectors import EncoderName, PoolVectors, check_model
from textcat.model.model import Model, count_argument, stages_of
from textcat.options.common import TrainingOptions
from textcat.runtime.arrays import Array
from textcat.runtime.threads import Progress
from textcat.training.guessing import margins

MOST_SUGGESTED = 5_000

_CANDIDATES_FOR_EACH, _MOST_DOUBTED_SHARE = 15, 0.25


def suggest(
    pool: Texts,
    n: int = 100,
    *,
    model: Model | None = None,
    exclude: Corpus | Iterable[int | str] = (),
    encoder: EncoderName = None,
    random: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[int]:
    """Return the positions in `pool` of the texts that are most worth labelling, the best first.

    They are unlike each other, and those that the `model` is least sure of or, without one, the
    most typical. None repeats another, an excluded text, or one that the model was trained on.

    Args:
        pool: Unlabelled texts, or a corpus of them.
        n: How many to return. There are fewer only if the pool has no more.
        model: The classifier so far.
        exclude: What is labelled already or was skipped: positions in `pool`, or texts.
        encoder: A hub name or a folder, to tell which texts are alike. By default the model's.
        random: Draw a fair sample instead, to measure a model on. The others are too hard.
        seed: Seeds that draw.
        progress: Called with the stage's name and the share done.

    Raises:
        DataError: The pool has no text, or `exclude` has something that is neither kind.
        OptionError: `n` is not from 1 to 5,000, or the encoder cannot be opened.
    """
    if (n := count_argument(n, "n")) > MOST_SUGGESTED:
        raise OptionError(f"n is {n:,}, and the most is {MOST_SUGGESTED:,}. Ask in several rounds.")
    check_model(model)
    seed = TrainingOptions.parse({"seed": seed}).seed
    excluded = as_list(exclude.texts if isinstance(exclude, Corpus) else exclude, "exclude")
    # Only where labelling has used up much of the sample does it need more texts.
    spare = min(max(0, len(excluded) + n - MOST_TEXTS // 2), MOST_TEXTS)
    sample = Pool.of(pool, "pool", spare=spare, seed=seed if random else None)
    is_done = sample.are_among(_keys(excluded, sample))
    if random:
        is_done |= _was_trained_on(model, sample.texts)
        return list(sample.positions[~is_done][:n].tolist())
    seen = PoolVectors.of(sample.texts, model, encoder, progress)
    is_done |= _was_trained_on(model, sample.texts) | _repeats_once_cleaned(seen, is_done)
    if is_done.all():
        return []
    if model is None:
        chosen = _typical(seen.vectors, is_done, n)
    else:
        chosen = _doubtful(model, sample, seen.vectors, np.flatnonzero(~is_done), n)
    return list(sample.positions[chosen].tolist())


def _doubtful(model: Model, pool: Pool, vectors: Array, rows: Array, n: int) -> list[int]:
    """Return `n` of the `rows` with small margins: of each cluster of them, the most typical."""
    scored = model._in_chunks(pool.only(rows).texts, None, stages_of(model).scores)
    leads = np.concatenate([_margins(model, scores) for scores, _ in scored])
    most = max(2 * n, min(_CANDIDATES_FOR_EACH * n, int(_MOST_DOUBTED_SHARE * len(rows))))
    candidates = rows[np.argsort(leads, kind="stable")[:most]]
    return _in_turns([candidates[each] for each in clusters(vectors[candidates], n)], n)


def _margins(model: Model, scores: Scores) -> Array:
    """Return how far each row is from getting other labels."""
    if not model.multi_label:
        return margins(scores.values)
    stages = stages_of(model)
    chances = stages.calibrator.probabilities(scores.values, np.zeros(len(scores), np.float32))
    distances: Array = np.abs(chances - stages.default_decision.thresholds[0]).min(axis=1)
    return distances


def _typical(vectors: Array, is_done: Array, n: int) -> list[int]:
    """Return the most typical texts of clusters with no labelled one (Hacohen et al. 2022)."""
    groups = clusters(vectors, n + int(is_done.sum()))
    untouched = [group for group in groups if not is_done[group].any()]
    if len(untouched) >= n:
        groups = untouched
    return _in_turns([group[~is_done[group]] for group in groups], n)


def _in_turns(groups: list[Array], n: int) -> list[int]:
    """Return the first of each group, the largest group first, then the second of each."""
    turns = zip_longest(*sorted(groups, key=len, reverse=True))
    return [row for row in chain.from_iterable(turns) if row is not None][:n]


def _keys(excluded: Sequence[object], pool: Pool) -> Array:
    texts, positions = [each for each in excluded if isinstance(each, str)], []
    for each in excluded:
        if isinstance(each, numbers.Integral) and not isinstance(each, bool | np.bool_):
            if not 0 <= int(each) < len(pool.keys):
                raise DataError(
                    f"exclude has the position {each}, but the pool has {len(pool.keys):,} texts. "
                    "Pass the same pool in each round, or exclude by text."
                )
            positions.append(int(each))
        elif not isinstance(each, str):
            raise DataError(f"exclude has {each!r:.60}. Give positions in the pool, or texts.")
    return np.append(pool.keys[positions], keys_of(texts))


def _was_trained_on(model: Model | None, texts: Sequence[str]) -> Array:
    stages = stages_of(model) if model else None
    if not (stages and stages.training_sample) or stages.fields:
        return np.zeros(len(texts), bool)
    own = templates(stages.cleaned(texts), stages.scorer.featurizer.alphabet)
    return stages.training_sample.look_up(own)[0]


def _repeats_once_cleaned(seen: PoolVectors, is_done: Array) -> Array:
    """Return a mask of the texts that are repeats or blank without their headers and markup."""
    keys = keys_of(seen.cleaned)
    is_repeat = np.ones(len(keys), bool)
    is_repeat[np.unique(keys, return_index=True)[1]] = False
    repeats: Array = is_repeat | np.isin(keys, keys[is_done]) | (keys == 0)
    return repeats
