import gzip
import io
import subprocess
import sys
import tracemalloc

import pytest

import textcat
from textcat.readers.formats import open_table
from textcat.readers.source import InputFile

TABLE = b"text,label\nlate parcel,shipping\nrefund me,billing\n"


def test_gzip_is_known_by_content(read_file):
    assert read_file(gzip.compress(TABLE)).texts == ["late parcel", "refund me"]


def test_a_stream_is_read_from_where_it_stands_and_left_open():
    stream = io.BytesIO(b"junk" + TABLE)
    stream.read(4)
    assert textcat.read(stream).labels == ["shipping", "billing"]
    assert not stream.closed


def test_messages_call_a_stream_by_its_name():
    stream = io.BytesIO()
    stream.name = "upload.csv"
    with pytest.raises(textcat.DataError, match=r"upload\.csv is empty"):
        textcat.read(stream)


def test_standard_input_is_read_without_the_numerical_libraries():
    script = (
        "import sys, textcat;"
        "print(textcat.read('-').labels, {'numpy', 'numba', 'scipy'} & {*sys.modules})"
    )
    piped = gzip.compress(TABLE)
    result = subprocess.run([sys.executable, "-c", script], input=piped, capture_output=True)
    assert result.stdout.decode().strip() == "['shipping', 'billing'] set()"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n ,,\n", "is empty"),
        (b"[]", "is empty"),
        (b"text,label\n", "column names but no rows"),
        (gzip.compress(TABLE, mtime=0)[:-12], "damaged gzip"),
        (b"PK\x03\x04....", "damaged archive or spreadsheet"),
        (bytes(range(256)) * 4, "not a text file"),
        (TABLE.decode().encode("utf-16")[:-1], "damaged utf-16"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(read_file, content, message):
    with pytest.raises(textcat.DataError, match=message):
        read_file(content)


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(textcat.DataError, match="There is no file"):
        textcat.read(tmp_path / "missing.csv")
    with pytest.raises(textcat.DataError, match="holds no files"):
        textcat.read(tmp_path)
    with pytest.raises(textcat.DataError, match="binary mode"):
        textcat.read(io.StringIO("text,label"))


@pytest.mark.parametrize(
    ("opening", "row", "closing"),
    [
        ("text,label\n", "{},a\n", ""),
        ("", '{{"text": "{}", "label": "a"}}\n', ""),
        ("[", '{{"text": "{}", "label": "a"}},', "]"),
    ],
    ids=["delimited", "lines", "array"],
)
def test_a_table_streams_in_less_memory_than_its_file(tmp_path, opening, row, closing):
    path = tmp_path / "large"
    path.write_text(opening + row.format("word " * 200) * 20_000 + closing)
    tracemalloc.start()
    try:
        with open_table(InputFile(path)) as table:
            count = sum(1 for _ in table.rows)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 20_000
    assert peak < path.stat().st_size / 2
