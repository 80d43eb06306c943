import gzip
import io
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import textcat
from tests.readers.savers import SAVERS, written, zipped

LONGEST = 5_000_000


@pytest.mark.parametrize("format", ["csv", "xlsx", "ods", "parquet", "zip", "tar", "zipped csv"])
def test_the_limit_is_on_the_unpacked_size(read_file, format):
    rows = [(f"{number} {'word ' * 4000}", "ab"[number % 2]) for number in range(20)]
    content = gzip.compress(SAVERS[format](rows))
    assert len(content) < 100_000
    assert len(read_file(content, max_bytes=1_000_000)) == 20
    with pytest.raises(textcat.DataError, match="more than 100,000 bytes once unpacked"):
        read_file(content, max_bytes=100_000)


def test_files_that_are_packed_twice_count_together(read_file):
    files = {f"{'ab'[n % 2]}/{n}.gz": gzip.compress(b"a" * 60_000) for n in range(4)}
    with pytest.raises(textcat.DataError, match="once unpacked"):
        read_file(zipped(files), max_bytes=100_000)


def test_a_string_that_parquet_repeats_counts_each_time(read_file):
    texts = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 1_000_000])
    table = pa.table({"text": texts, "label": ["a"] * 100_000})
    content = written(lambda file: pq.write_table(table, file, store_schema=False))
    with pytest.raises(textcat.DataError, match="once unpacked"):
        read_file(content, max_bytes=10_000_000)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the bound")
@pytest.mark.parametrize("corner", ["XFD1048576", "ZZ100000"])
def test_a_sheet_of_huge_extent_is_refused(read_file, corner):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["text", "label"])
        sheet.write(corner, "stray")
    with pytest.raises(textcat.DataError, match=r"too large.*stray cells"):
        read_file(file.getvalue())


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("textcat.runtime.memory.available_memory", lambda: 200_000_000)


@pytest.mark.usefixtures("little_memory")
def test_a_local_file_is_limited_by_the_free_memory(read_file):
    with pytest.raises(textcat.DataError, match=r"Unpacking .* GB of memory"):
        read_file(gzip.compress(b"a" * 10_000_000) * 100)
    with pytest.raises(textcat.DataError, match=r"Reading .* GB of memory"):
        read_file("text,label\n" + "t,a\n" * 2_000_000)


@pytest.mark.parametrize("format", ["csv", "json by records", "fasttext", "zip", "parquet"])
def test_a_text_past_the_limit_is_refused(read_file, format):
    with pytest.raises(textcat.DataError, match=r"row 2.* more than 5,000,000|row 3.* more than"):
        read_file(SAVERS[format]([("short", "a"), ("x" * (LONGEST + 1), "b")]))


def test_a_text_at_the_limit_is_read(read_file):
    assert len(read_file(f"text,label\n{'x' * LONGEST},a\n").texts[0]) == LONGEST


def test_an_endless_line_is_refused_before_it_is_parsed(read_file):
    with pytest.raises(textcat.DataError, match="line 2, has a text of more than"):
        read_file("text,label\n" + "x" * 5 * LONGEST)


def test_deep_nesting_is_refused_in_any_column(read_file):
    with pytest.raises(textcat.DataError, match="line 1: a value is nested too deeply"):
        read_file('{"text": "t", "label": "a", "x": ' + "[" * 500 + "]" * 500 + "}")


def test_too_many_columns_are_refused(read_file):
    keys = "".join(json.dumps({f"key {number}": 1}) for number in range(20_000))
    for content in (keys, "a," * 20_000):
        with pytest.raises(textcat.DataError, match="more than 16,384 columns"):
            read_file(content)
