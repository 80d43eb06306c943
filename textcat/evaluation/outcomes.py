"""A model's outcomes on a caller's rows, and warnings about measuring on those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from textcat.calibration.calibrator import Ranking
from textcat.data.corpus import Corpus
from textcat.data.examples import Examples
from textcat.data.fields import absence_warnings, rows_spelt_out
from textcat.display.wording import listing
from textcat.features.terms.fingerprints import fingerprints, templates
from textcat.metrics.outcomes import CANDIDATES, Outcomes
from textcat.model.model import Model, stages_of
from textcat.model.training_sample import seen_warnings
from textcat.runtime.arrays import Array
from textcat.scoring.with_fields import FieldRows


def outcomes_on(
    model: Model, corpus: Corpus, *, as_lists: bool = False
) -> tuple[Examples, Outcomes]:
    """Return the corpus as `Examples` numbered by the model's labels, and the model's outcomes.

    With `as_lists`, a row may have several labels even if the model gives one.
    """
    stages, labels = stages_of(model), stages_of(model).labels
    examples = Examples.of(replace(corpus, hierarchy=labels.separator)).numbered_as(
        replace(labels, multi_label=True) if as_lists else labels
    )
    depth = stages.decision.depth if labels.multi_label else CANDIDATES

    tree = examples.label_set.taxonomy

    def rank(part: Sequence[str], fields: FieldRows | None) -> tuple[Array, ...]:
        ranking, unknown, of_all = stages.rank(stages.cleaned(part), fields, depth)
        paths = np.zeros((len(part), 0))
        if tree and of_all is not None:
            paths = tree.path_probabilities(ranking.labels[:, 0], of_all)
        return *ranking, unknown, paths

    parts = zip(*model._in_chunks(examples.texts, examples.fields, rank), strict=True)
    *columns, unknown, paths = map(np.concatenate, parts)
    hashes = row_fingerprints(model, examples)

    def of_rows(rows: Array) -> Outcomes:
        ranking, truth = Ranking(*(column[rows] for column in columns)), examples.targets[rows]
        own = Outcomes.of("test", ranking, unknown[rows], truth, hashes[rows], labels.multi_label)
        return replace(own, taxonomy=tree, paths=paths[rows] if paths.size else None)

    groups = examples.groups or [None] * len(examples)
    clusters = [group or str(own) for group, own in zip(groups, hashes.tolist(), strict=True)]
    outcomes = of_rows(np.arange(len(examples))).with_design_effect(np.array(clusters, object))
    seen, covered = _look_up(model, examples)
    if seen.any() and covered.all():
        outcomes = replace(
            outcomes,
            repeats=of_rows(np.flatnonzero(seen)),
            repeat_share=float(seen.mean()),
            is_lone=(~seen).astype(np.uint8),
        )
    return examples, outcomes


def row_fingerprints(model: Model, corpus: Corpus) -> Array:
    """Return the hashes by which a model's outcomes name these rows."""
    given = corpus.fields or {}
    columns = {name: given[name] for name in model.fields if name in given}
    return fingerprints(rows_spelt_out(corpus.texts, columns), None)


def is_among_training_texts(model: Model, corpus: Corpus) -> list[bool]:
    """Return for each text whether the model knows that it was trained on it."""
    return list(_look_up(model, corpus)[0].tolist())


def _look_up(model: Model, corpus: Corpus) -> tuple[Array, Array]:
    """Return masks of the texts that a model knows it was trained on, and that it can tell of.

    One from 0.1.0, or made with `max_size`, knows only the rows of its report.
    """
    stages = stages_of(model)
    if stages.training_sample:
        if stages.fields:
            return stages.training_sample.look_up(row_fingerprints(model, corpus))
        own = templates(stages.cleaned(corpus.texts), stages.scorer.featurizer.alphabet)
        return stages.training_sample.look_up(own)
    is_own = stages.outcomes and stages.outcomes.source == "held_out"
    seen = np.isin(
        row_fingerprints(model, corpus),
        stages.outcomes.fingerprints if stages.outcomes and is_own else [],
    )
    return seen, seen


def measurement_warnings(model: Model, examples: Examples, rival: Model | None) -> Iterator[str]:
    stages = stages_of(model)
    if unknown_labels := examples.label_set.names[len(stages.labels) :]:
        yield f"The model lacks these labels, so they count as wrong: {listing(unknown_labels)}."
    yield from absence_warnings(stages.field_names, examples.fields)
    if stages.fields:
        yield from stages.fields.unknown_value_warnings(examples.fields or {})
    yield from seen_warnings(_seen_share(model, examples), "these texts", "the model")
    if rival:
        share = _seen_share(rival, examples)
        yield from seen_warnings(share, "these texts", "the other model")
    times = [time for time in examples.times or () if time]
    if times and stages.outcomes and (period := stages.outcomes.period):
        earlier = sum(time.date().isoformat() < period[-1] for time in times)
        if 2 * earlier > len(times):
            yield (
                f"{earlier / len(times):.0%} of these rows are from before {period[-1]}, when the "
                "training rows end, so the figures do not show drift."
            )


def _seen_share(model: Model, corpus: Corpus) -> float:
    seen, covered = _look_up(model, corpus)
    return float(
        seen.sum() / max(1, covered.sum()) if stages_of(model).training_sample else seen.mean()
    )
