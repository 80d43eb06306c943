"""`textcat.train`, which takes rows in any form and chooses how to train on them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from textcat.data.arguments import CorpusOrPair, as_corpus
from textcat.data.corpus import Corpus
from textcat.data.examples import LabelMap
from textcat.errors import DataError, OptionError
from textcat.features.pool import Texts
from textcat.model.model import Model
from textcat.runtime.threads import Progress
from textcat.training.request import Request
from textcat.training.shards.bundles import ManyRows
from textcat.training.shards.support import is_better_in_shards
from textcat.training.shards.train import train_in_shards
from textcat.training.train import train_corpus

_READING = "text", "label", "id", "time", "group", "levels", "label_separator", "sheet", "encoding"


def train(
    texts: Corpus | Iterable[str] | str | os.PathLike[str] | None = None,
    labels: Iterable[Any] | None = None,
    *,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    sample_weight: Iterable[float] | None = None,
    label_map: LabelMap | None = None,
    validation: CorpusOrPair | None = None,
    corrections: CorpusOrPair | None = None,
    descriptions: Mapping[Any, str | None] | Iterable[Any] | None = None,
    unlabelled: Texts | None = None,
    dask: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train a classifier, and return it as a `Model`.

    Its report, probabilities and thresholds come from held-out training rows, or from `validation`.

    Args:
        texts: A corpus, as from `textcat.read`, or the texts alone. With `descriptions` there
            need be none. For more rows than memory holds: a file, a glob of parts, or a Dask frame.
        labels: For each text a label or a list of labels. Only for the texts alone.
        times: When each row came about. The latest rows are then the ones held out.
        groups: Whose each row is. Whole groups are then held out.
        fields: Further columns to learn from: a frame, columns by name, or a mapping for each row.
            For files or a Dask frame, their names.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        label_map: Old labels to new ones. A label that maps to None is dropped.
        validation: Rows to measure on and never to train on: a corpus, or (texts, labels).
        corrections: Rows to train on and never to measure on, as they are mostly hard cases. One
            that repeats a training text changes that row's label.
        descriptions: What each label means, or None where its name says that; or a list of labels.
        unlabelled: Texts like those to come. Their labels are guessed, and learnt from if it helps.
        dask: A Dask client or a scheduler's address, whose workers are to read and train. A
            Dask frame goes by default to the current client, if there is one.
        progress: Called with the stage's name and the share done, from any thread.
        **options: `method`, `target_precision` and the rest, which docs/options.md lists. For files
            or a Dask frame, also `text`, `label` and the other arguments of `textcat.read`.

    Raises:
        DataError: The rows cannot be read, or trained on.
        OptionError: An option is unknown, or does not suit the method or the rows.
    """
    is_unread = labels is None and (isinstance(texts, str | os.PathLike) or _is_dask_frame(texts))
    reading = {name: options.pop(name) for name in _READING if is_unread and name in options}
    request = Request.of(
        options, label_map, validation, corrections, descriptions, unlabelled, progress
    )
    if is_unread:
        if not (times is groups is sample_weight is None):
            raise OptionError(
                "times, groups and sample_weight are for rows in memory. "
                "For files, name columns with time and group."
            )
        with ExitStack() as stack:
            return train_on(_read(texts, request, dask, stack, fields=fields, **reading), request)
    if dask is not None:
        raise OptionError("dask is for rows that workers can read: a glob, or a Dask frame.")
    if texts is None and labels is None:
        if not (request.descriptions or corrections):
            raise DataError("Give labelled texts or, to start without any, descriptions.")
        labels = []
    given: Any = [] if texts is None else texts
    return train_on(as_corpus(given, labels, times, groups, fields), request, sample_weight)


def train_on(
    rows: Corpus | ManyRows, request: Request, sample_weight: Iterable[float] | None = None
) -> Model:
    """Train in memory or in shards, as suits the rows."""
    options = request.options
    if isinstance(rows, Corpus):
        rows = replace(rows, hierarchy=rows.hierarchy or options.training.hierarchy)
        if request.validation is not None or not options.training.calibrate:
            rows = replace(rows, times=None, groups=None)
        if is_better_in_shards(rows, request):
            rows = ManyRows.in_memory(rows, sample_weight, options)
    if isinstance(rows, Corpus):
        stages = train_corpus(rows, sample_weight, request)
    else:
        stages = train_in_shards(rows, request)
    stages = stages.with_decision(options.decision)
    request.warn(stages.warnings, stacklevel=4)
    if request.progress:
        request.progress("Done", 1.0)
    return Model(stages, options.training.threads)


def _is_dask_frame(rows: object) -> bool:
    return hasattr(rows, "to_delayed") and hasattr(rows, "columns")


def _read(
    source: Any,
    request: Request,
    address: Any,
    stack: ExitStack,
    sheet: str | int | None = None,
    encoding: str | None = None,
    **columns: Any,
) -> Corpus | ManyRows:
    from textcat.batch.cluster import connect, current_client
    from textcat.batch.inputs import Input
    from textcat.batch.reading import Reader
    from textcat.readers.read import wanted_columns

    if request.validation is not None and columns.get("time") is None:
        columns["time"] = False
    if _is_dask_frame(source):
        rows, address = Input.of_frame(source), address or current_client()
    else:
        rows = Input.named(os.fspath(source), sheet, encoding)
    cluster = None if address is None else stack.enter_context(connect(address))
    return Reader(wanted_columns(**columns), request.options, request.has_pool, cluster).read(
        [rows]
    )
