import bz2
import gzip
import io
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textcat
from tests.readers.savers import SAVERS

ROWS = [('Colis en retard, "déjà" 3 jours', "007"), ("我想退货 😡", "1.10"), ("NA", "NA")]
formats = pytest.mark.parametrize("format", SAVERS)

awkward = st.sampled_from(",;|\t\"'\\\n #[{<&")
characters = awkward | st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters="=")
texts = st.text(characters).map(lambda text: f"a{text}z")
labels = st.from_regex(r"[a-z0-9é][a-z0-9._-]{0,3}", fullmatch=True).filter(lambda x: x != "dev")
tables = st.lists(st.tuples(texts, labels), min_size=2, max_size=8, unique_by=lambda row: row[1])


def pairs(corpus):
    return list(zip(corpus.texts, corpus.labels, strict=True))


@formats
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzipped"])
def test_the_same_table_reads_the_same(read_file, format, pack):
    corpus = read_file(pack(SAVERS[format](ROWS)))
    assert (pairs(corpus), corpus.warnings) == (ROWS, [])


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, gzip.compress])
def test_other_and_repeated_compressions(read_file, pack):
    assert pairs(read_file(gzip.compress(pack(SAVERS["csv"](ROWS))))) == ROWS


@formats
@settings(derandomize=True, database=None, deadline=None, max_examples=10)
@given(rows=tables)
def test_random_tables_round_trip(format, rows):
    if format == "fasttext":
        rows = [(text.replace("\n", " "), label) for text, label in rows]
    if format in ("zip", "tar"):
        rows = sorted(rows, key=lambda row: f"{row[1]}/")
    assert pairs(textcat.read(io.BytesIO(SAVERS[format](rows)))) == rows


@pytest.mark.parametrize("format", ["xlsx", "xls", "ods", "parquet", "zip"])
def test_a_file_cut_in_half_is_refused(read_file, format):
    content = SAVERS[format](ROWS)
    with pytest.raises(textcat.DataError, match="damaged"):
        read_file(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [("\ufeff<html><table>", "a web page"), ('<?xml version="1.0"?><Workbook>', "XML")],
)
def test_what_only_poses_as_a_workbook_is_named(read_file, content, message):
    with pytest.raises(textcat.DataError, match=message):
        read_file(content)
