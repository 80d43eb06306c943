"""Measuring a model on the validation rows that its trainer gave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from textcat.calibration.recurring import RecurringTexts
from textcat.data.arguments import as_corpus
from textcat.data.examples import Examples
from textcat.data.fields import absence_warnings, check_names, rows_spelt_out
from textcat.data.labels import LabelSet, LabelTally
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.terms.fingerprints import fingerprints, templates
from textcat.metrics.outcomes import Outcomes
from textcat.options.common import TrainingOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.scoring.scorer import Scorer, score_all
from textcat.scoring.with_fields import FieldRows
from textcat.training.cross_validation import HeldOut
from textcat.training.measuring import Calibration
from textcat.training.request import Request

RANDOM_SAMPLE = f"label some 200 texts that suggest draws with {how_to_pass('random')}"


def checked_validation(
    request: Request, labels: LabelSet, fields: Sequence[str]
) -> Examples | None:
    """Return any validation rows, with their labels numbered as those of the training rows are."""
    if request.validation is None:
        return None
    corpus = as_corpus(request.validation, None, hierarchy=labels.separator)
    checks = Examples.of(corpus, label_map=request.label_map).numbered_as(labels)
    check_names(checks.fields or (), list(fields))
    checks = replace(checks, warnings=[*checks.warnings, *absence_warnings(fields, checks.fields)])
    if any(checks.suggested or ()):
        raise DataError(
            "The validation rows were suggested, so they are too hard to measure on. Train on "
            f"them, and {RANDOM_SAMPLE}."
        )
    if unseen := checks.label_set.names[len(labels) :]:
        raise DataError(
            f"The validation rows have labels that no training row has: {listing(unseen)}. "
            "Add training rows for them, or drop them with label_map."
        )
    return checks.in_canonical_order()


def measure_validation(
    validation: Examples,
    tally: LabelTally,
    cleaner: Cleaner,
    fields: FieldVocabulary | None,
    scorer: Scorer,
    recurring: RecurringTexts | None,
    options: TrainingOptions,
) -> tuple[Calibration, Outcomes] | None:
    texts, width = cleaner.clean_all(validation.texts), len(tally.labels)
    rows = FieldRows(fields, fields.terms(validation.fields or {}, len(texts))) if fields else None
    held = HeldOut(
        np.arange(len(validation)),
        *score_all(scorer, texts, rows, width, options.threads),
        validation.targets,
        validation.weights,
        fingerprints(rows_spelt_out(validation.texts, validation.fields), options.threads),
        *_copies(templates(texts, scorer.featurizer.alphabet), recurring, width),
    )
    if not held.is_informative:
        return None
    calibration = Calibration.fit(tally, held, recurring, options.max_size)
    return calibration, calibration.of_validation(held)


def _copies(own: Array, recurring: RecurringTexts | None, width: int) -> tuple[Array, Sparse]:
    """Return how many training rows have each of these templates, in all and by label."""
    if recurring is None:
        return np.zeros(len(own), np.float32), sparse.csr_array((len(own), width), dtype=np.float32)
    places = recurring.find(own)  # A text that is not there gets the empty last row.
    arrays = recurring.counts, recurring.labels, np.pad(recurring.indptr, (0, 1), "edge")
    table = sparse.csr_array(arrays, (len(recurring) + 1, width))
    return np.pad(recurring.rows, (0, 1))[places], table[places]
