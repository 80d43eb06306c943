import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textcat
from tests.readers.savers import SAVERS, written

GAPS = {"Body": ["late", None, "refund", "lost"], "label": [3, 1, 2, None]}
LISTS = {"text": ["late", "refund"], "tags": [["a", "b"], []]}


@pytest.fixture(params=["pandas", "nullable", "polars", "lazy", "parquet"])
def read_columns(request, read_file):
    return {
        "pandas": lambda columns: textcat.read(pd.DataFrame(columns)),
        "nullable": lambda columns: textcat.read(pd.DataFrame(columns).convert_dtypes()),
        "polars": lambda columns: textcat.read(pl.DataFrame(columns)),
        "lazy": lambda columns: textcat.read(pl.LazyFrame(columns)),
        "parquet": lambda columns: read_file(written(pd.DataFrame(columns).to_parquet)),
    }[request.param]


def test_missing_values_are_skipped_and_whole_numbers_stay_whole(read_columns):
    corpus = read_columns(GAPS)
    assert (corpus.texts, corpus.labels) == (["late", "refund"], ["3", "2"])
    assert corpus.warnings == [
        "Skipped 1 row with no text: row 2.",
        "Skipped 1 row with no label: row 4.",
    ]


def test_lists_are_labels(read_columns):
    assert read_columns(LISTS).labels == [["a", "b"], []]


def test_the_types_that_pandas_holds(read_file):
    frame = pd.DataFrame(
        {
            "seen": pd.to_datetime(["2024-01-02 03:04:05.000000006", None], utc=True),
            "extra": [{"via": "web"}, {"via": None}],
            "vector": [np.zeros(2), np.ones(2)],
            "text": [b"late", b"refund"],
            "label": pd.Categorical([7, 8]),
        },
        index=pd.Index(["T-1", "T-2"], name="id"),
    )
    for corpus in (textcat.read(frame), read_file(written(frame.to_parquet))):
        assert (corpus.texts, corpus.labels) == (["late", "refund"], ["7", "8"])
        assert corpus.ids == ["T-1", "T-2"]


def test_without_pyarrow_the_error_says_how_to_get_it():
    script = "import sys, textcat; sys.modules['pyarrow'] = None; textcat.read('-')"
    content = SAVERS["parquet"]([("late", "a")])
    run = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True)
    assert b"pip install 'textcat-engine[parquet]'" in run.stderr
