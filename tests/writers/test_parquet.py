import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textcat.writers.write import Format, write_table


@pytest.mark.parametrize("between", [0, 10_000], ids=["one batch", "two batches"])
@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        ([None, 7], [None, 7]),
        ([1, Decimal("2.5")], [1.0, 2.5]),
        ([1, "007"], ["1", "007"]),
        ([2, True], ["2", "true"]),
        ([2**60 + 1, 0.5], [str(2**60 + 1), "0.5"]),
        ([1, 2**70], ["1", str(2**70)]),
        ([[], ["a"]], [[], ["a"]]),
        ([{"a": 1}, {"b": "x"}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([{}, {}], ["{}", "{}"]),
        (["a", "ok \ud83d"], ["a", "ok ?"]),
    ],
)
def test_a_column_gets_a_type_that_holds_all_its_values(tmp_path, cells, stored, between):
    write_table(tmp_path / "a.parquet", ["x"], [cells[:1], *[[None]] * between, cells[1:]])
    first, *_, last = pq.read_table(tmp_path / "a.parquet")["x"].to_pylist()
    assert repr([first, last]) == repr(stored)


def test_parquet_columns_keep_their_types(tmp_path):
    table = pa.table(
        {
            "text": ["refund", None],
            "n": pa.array([7, None], pa.int16()),
            "price": [Decimal("1.10"), None],
            "at": pa.array([datetime.datetime(2024, 5, 6, 7), None], pa.timestamp("ms", "UTC")),
            "tags": [["a"], []],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    original = pq.read_table(tmp_path / "in.parquet")
    rows = [list(row.values()) for row in original.to_pylist()]
    with (tmp_path / "out.parquet").open("wb") as stream:
        Format.of(".parquet").write(stream, table.column_names, rows, tmp_path / "in.parquet")
    assert pq.read_table(tmp_path / "out.parquet") == original
