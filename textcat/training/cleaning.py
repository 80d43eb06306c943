"""Choosing how training texts are cleaned, and cleaning them."""

from collections.abc import Sequence
from dataclasses import replace

from textcat.data.corpus import take
from textcat.data.examples import Examples
from textcat.features.cleaning.cleaner import Cleaner, evenly
from textcat.features.terms import chunks
from textcat.features.terms.fingerprints import fingerprints
from textcat.metrics.comparison import PairedTest
from textcat.runtime.arrays import Array
from textcat.training.probe import Probe
from textcat.training.progress import Meter

_CLEANED_AT_ONCE = 1 << 22  # characters
_FEW_TO_CLEAN_BY = 100
_REALLY_BETTER = 1.5  # standard errors


def fit_cleaner(examples: Examples, pool: Sequence[str], mode: str) -> Cleaner:
    """Return the cleaner for the option `clean`. E-mails keep their quotes if that really helps."""
    if len(examples) <= min(len(pool), _FEW_TO_CLEAN_BY):
        return Cleaner.fit(mode, pool)
    sample = take(examples, range(len(examples))[evenly(len(examples))])
    labels = [tuple(numbers) for numbers in sample.label_numbers()]
    # The first bundle of a sorted file may have a single label, which shows nothing.
    labels = labels if len(set(labels)) > 1 else []
    cleaner = Cleaner.fit(mode, sample.texts, labels)
    if cleaner.mode != "email" or not labels:
        return cleaner
    candidates = cleaner, replace(cleaner, keeps_quotes=True)
    trials = [Probe.run(each.clean_all(sample.texts), labels).accuracies for each in candidates]
    return candidates[PairedTest.of(*trials).z > _REALLY_BETTER]


def cleaned_texts(texts: Sequence[str], cleaner: Cleaner, meter: Meter) -> list[str]:
    cleaned: list[str] = []
    tick = meter.of_fit()
    for part in chunks.cut(texts, _CLEANED_AT_ONCE):
        cleaned += cleaner.clean_all(texts[part])
        if cleaner.mode != "none":
            tick(0)  # A caller may cancel.
    return cleaned


def fingerprints_as_given(
    given: Sequence[str], cleaned: Sequence[str], known: Array, threads: int | None
) -> Array:
    """Return `fingerprints(given)`, reusing those `known` of texts that cleaning left alone."""
    pairs = enumerate(zip(given, cleaned, strict=True))
    rows = [row for row, (before, after) in pairs if before != after or "ı" in before]
    found = known.copy()
    found[rows] = fingerprints([given[row] for row in rows], threads)
    return found
