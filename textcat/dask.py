"""Classify the rows of a Dask frame."""

import pickle
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from textcat.batch.cluster import require_dask
from textcat.batch.cluster_scoring import alone
from textcat.batch.layout import Layout, survey
from textcat.batch.scored_rows import RowScorer
from textcat.errors import DataError, TextcatWarning
from textcat.model.model import Confidence, Model, stages_of
from textcat.readers.frames import read_frame
from textcat.readers.table import Table

__all__ = ["classify"]


def classify(
    model: Model, frame: Any, *, text: str | Sequence[str] = (), min_confidence: Confidence = None
) -> Any:
    """Return a lazy copy of `frame` with `predicted_label`, `confidence` and `needs_review` added.

    If the frame has one of those names, all three get a suffix, as in a scored file.

    Args:
        model: The model to classify with.
        frame: A Dask DataFrame.
        text: The column of texts, or several to join. By default the model's own. Its fields
            are found by their names.
        min_confidence: Rows below it need review, in place of the model's threshold.
    """
    require_dask()
    import dask
    import dask.dataframe

    if not isinstance(model, Model):
        raise DataError(f"Expected a Model, not a {type(model).__name__}. Use textcat.load(path).")
    if not isinstance(frame, dask.dataframe.DataFrame):
        raise DataError(
            f"Expected a Dask DataFrame, not a {type(frame).__name__}. "
            "Make one with dask.dataframe.from_pandas, or use model.classify_many."
        )
    model.classify_many([], min_confidence=min_confidence)  # refuses a bad threshold at once
    asked = [text] if isinstance(text, str) else text
    layout = survey(_table(frame._meta), asked, stages_of(model).precedent)
    for warning in layout.warnings:
        warnings.warn(warning, TextcatWarning, stacklevel=2)

    score = partial(_scored, layout=layout, min_confidence=min_confidence)
    # Unlike scattered data, a task's result can be made again when its workers are dead.
    shared = dask.delayed(pickle.loads)(
        pickle.dumps(alone(model)), dask_key_name=f"model-{uuid4().hex}"
    )
    return frame.map_partitions(score, shared, meta=score(frame._meta, model))


def _scored(partition: Any, model: Model, layout: Layout, min_confidence: Confidence) -> Any:
    import pandas as pd

    # Only the texts and the fields are turned into Python objects.
    needed = dict.fromkeys(column.index for column in (*layout.texts, *layout.fields.values()))
    texts = _table(partition.iloc[:, list(needed)])
    asked = texts.columns[: len({column.index for column in layout.texts})]
    narrow = survey(replace(texts, rows=iter(())), asked, stages_of(model).precedent)
    row_scorer = RowScorer(model, narrow, min_confidence, has_lists=True)
    rows = list(narrow.widened(row_scorer.added(texts.rows, lambda done: None)))
    added = zip(layout.added, _types(model), strict=True)
    return partition.assign(
        **{
            name: pd.Series([row[at] for row in rows], index=partition.index, dtype=kind)
            for at, (name, kind) in enumerate(added, start=len(texts.columns))
        }
    )


def _types(model: Model) -> list[Any]:
    """Return the added columns' dtypes, stated so that an empty partition has the same ones."""
    import pandas as pd
    import pyarrow as pa

    kinds = set(map(type, model.labels))
    label: Any = "string" if str in kinds else "int64" if int in kinds else "bool"
    if model.multi_label:  # Dask cannot write a column of Python lists to Parquet
        label = pd.ArrowDtype(pa.list_(pa.type_for_alias(label)))
    return [label, "float64", "bool"]


def _table(frame: Any) -> Table:
    return read_frame(frame.reset_index(drop=True), "the frame")
