from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from textcat.writers.write import write_table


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
