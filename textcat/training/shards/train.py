"""From many rows to a model's stages, in memory that does not grow with the rows.

Bundles are counted and then shuffled into shards. The shards' totals choose a vocabulary. A model
is fitted without the held-out rows and measured on them, and its fit then goes on with all rows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from textcat.data.arguments import filled_in
from textcat.data.corpus import Corpus, take
from textcat.data.examples import check_label_map
from textcat.data.precedent import levels_of
from textcat.data.training_examples import check_labels
from textcat.features.terms.families import Words
from textcat.features.terms.fingerprints import templates
from textcat.features.terms.vocabulary import TermTotals, Vocabulary
from textcat.learners.protocol import Context, Fit
from textcat.model.stages import Stages
from textcat.model.training_sample import seen_warnings
from textcat.options.methods.base import CorpusShape
from textcat.runtime.compressed import to_csr
from textcat.runtime.threads import available_threads
from textcat.runtime.workers import Handle, TaskOutput
from textcat.training.class_weights import boosts
from textcat.training.giveaways import giveaway_warnings_from_totals
from textcat.training.measuring import default_decision, report_warnings, uncalibrated
from textcat.training.progress import Meter, Phases
from textcat.training.request import Request
from textcat.training.shards import fitting
from textcat.training.shards.bundles import Bundle, BundleStream, ManyRows, drained
from textcat.training.shards.census import Census
from textcat.training.shards.counting import BundleCounter
from textcat.training.shards.descent import ShardedRows
from textcat.training.shards.holding_out import HoldOut, training_rows
from textcat.training.shards.measuring import Measurer
from textcat.training.shards.shard import Counts, Rows
from textcat.training.shards.shuffling import shuffle
from textcat.training.shards.splitting import Splitter
from textcat.training.training_set import FeatureSpace, Fitted
from textcat.training.validation import checked_validation, measure_validation

_ROWS_OF_A_TRACK = 100_000  # Fewer would learn too little apart.
_SLIGHT_SHARE = 0.05  # If at most this share is held out, one vocabulary serves both fits.


def train_in_shards(many: ManyRows, request: Request) -> Stages:
    preparation, workers, phases = many.preparation, many.workers, Phases(request.progress)
    census, bundles = _count(many, request, _step(phases, "Counting terms", 0.35))
    tally = census.tally()
    labels, columns = tally.labels, preparation.columns
    notes = [*census.warnings(request.label_map, labels.separator)]
    notes += check_labels(tally, columns.label_columns, {})
    validation = checked_validation(request, labels, ())
    request.check_label_options(labels)
    shape = CorpusShape(tally.rows, len(labels), labels.multi_label, preparation.has_many_words)
    options = request.options.for_data(shape)
    request.warn(notes)

    training, features = options.training, options.features
    tracks = min(workers.most_tracks, max(2, tally.rows // _ROWS_OF_A_TRACK))
    shuffling = Context(training.seed, progress=_step(phases, "Shuffling the rows", 0.42))
    shards, terms, found_in = shuffle(drained(bundles), census, labels, tracks, workers, shuffling)
    terms = replace(terms, word_filter=preparation.word_filter)
    terms = terms.with_subwords(training.threads) if features.subwords else terms
    held = None
    if training.calibrate and not validation:
        words = Words.of(terms, found_in, tally.rows)
        held = Splitter(shards, workers, census, tally, words, options).split(columns)
        shards = list(held.shards) if held else shards
    measurer = Measurer(shards, workers, tally, census.commonest_templates())
    factors = boosts(training.class_weight or {}, census.label_weights(labels), labels)

    def fit(
        hold_outs: Sequence[HoldOut | None], end: float
    ) -> tuple[Vocabulary, TermTotals, list[Fit]]:
        """Choose a vocabulary from the rows of the first fit, and use it for all."""
        progress = _step(phases, "Training", end)
        progress(0)
        task = partial(_term_totals, hold_outs[0], len(terms.ngrams.keys))
        totals = TermTotals(*workers.run(task, shards, 0, partial(progress, 0)).returned)
        vocabulary = Vocabulary.of_totals(terms, totals, features)
        weigher, shared = workers.share(vocabulary.weigher), workers.share(factors)
        rows = ShardedRows(shards, weigher, len(vocabulary), shared, tracks, training.seed, workers)
        context = Context(training.seed, training.threads or available_threads(), progress)
        return (
            vocabulary,
            totals,
            fitting.fit(rows, labels, hold_outs, options, context.between(0.1, 1)),
        )

    measured = None
    if held and held.hold_out.share <= _SLIGHT_SHARE:
        vocabulary, totals, (first, final) = fit([held.hold_out, None], 0.96)
        measured = measurer.measure(held, vocabulary.weigher, first)
    else:
        if held:
            vocabulary, _, (first,) = fit([held.hold_out], 0.68)
            measured = measurer.measure(held, vocabulary.weigher, first)
        vocabulary, totals, (final,) = fit([None], 0.96)
    scorer = Fitted(FeatureSpace(vocabulary, None, None, None), final, labels).scorer()
    notes += final.warnings
    if held:
        notes += [*measurer.contradiction_warnings(held), *held.warnings(tally)]
    if validation:
        recurring, cleaner = measurer.recurring(), census.cleaner
        measured = measure_validation(validation, tally, cleaner, None, scorer, recurring, training)
        own = templates(cleaner.clean_all(validation.texts), scorer.featurizer.alphabet)
        seen = float(np.mean(measurer.copies(own)[0] > 0))
        notes += [*validation.warnings, *seen_warnings(seen, "the validation texts", "the model")]
    calibration, outcomes = measured or (None, None)
    if training.calibrate:
        notes += report_warnings(
            outcomes, giveaway_warnings_from_totals(totals, terms.ngrams, tally)
        )
    decision = default_decision(tally, outcomes)
    settled = {"clean": census.cleaner.mode, "min_df": terms.economy.min_df(features)}
    return Stages(
        labels=labels,
        cleaner=census.cleaner,
        fields=None,
        scorer=scorer,
        calibrator=calibration.calibrator
        if calibration
        else uncalibrated(final, labels.multi_label, training.calibrate, is_unmeasured=False),
        recurring=calibration.recurring if calibration else None,
        default_decision=decision,
        decision=decision,
        outcomes=outcomes,
        training_sample=census.sample,
        options=options.flat() | settled | {"hierarchy": labels.separator},
        label_counts=tally.sizes.tolist(),
        text_columns=columns.text_columns,
        level_columns=levels_of(columns),
        training_warnings=notes,
        diagnostics=final.diagnostics,
    )


def _step(phases: Phases, stage: str, end: float) -> Callable[[float], None]:
    return Meter(phases.until(end), stage, 0, 1).of_fit()


def _count(
    many: ManyRows, request: Request, progress: Callable[[float], None]
) -> tuple[Census, list[Handle]]:
    """Count all rows, and then the corrections that changed none of them, as further rows."""
    if request.label_map is not None:
        check_label_map(request.label_map)
    fixes = filled_in(request.corrections or Corpus([], []))
    by_text = dict(zip(fixes.texts, enumerate(fixes.labels), strict=True))
    counter = BundleCounter(many.preparation, request.options, request.label_map, by_text)
    census = Census(many.preparation.cleaner, request.options.features.max_terms)
    bundles: list[Handle] = []

    def count(streams: Iterable[BundleStream]) -> None:
        for summary, stored in many.workers.stream(counter, streams):
            census.add(summary)
            bundles.extend(stored)
            progress(min(1.0, census.share))

    progress(0)
    count(many.streams)
    if new := sorted({number for number, _ in by_text.values()} - census.corrected):
        hierarchy = many.preparation.columns.hierarchy
        rows = replace(take(fixes, new), suggested=[True] * len(new), hierarchy=hierarchy)
        count([[Bundle(rows, 0.0)]])
    return census, bundles


def _term_totals(hold_out: HoldOut | None, terms: int, counts: Counts, rows: Rows) -> TaskOutput:
    chosen = training_rows(rows, hold_out)
    ones = np.ones(len(counts.ngrams.columns), np.int32)
    presence = to_csr(counts.ngrams._replace(values=ones), terms)
    is_chosen = np.bincount(chosen, minlength=len(rows.weights)).astype(np.int32)
    members = sparse.csr_array(
        (sparse.diags_array(is_chosen, dtype=np.int32) @ rows.targets).T, dtype=np.int32
    )
    words, sizes = int(counts.word_totals[chosen].sum()), members.sum(axis=1)
    found_in = (is_chosen @ presence).astype(np.int64)
    return TaskOutput((len(chosen), words, found_in, members @ presence, sizes))
