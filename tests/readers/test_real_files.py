from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import textcat


@pytest.mark.parametrize(
    ("name", "documents", "labels"),
    [
        ("banking77_train.csv", 10_003, 77),
        ("banking77_test.csv", 3_080, 77),
        ("spam.csv", 5_572, 2),
        ("SMSSpamCollection", 5_574, 2),
        ("ag_news_test.csv", 7_600, 4),
        ("10kgnad_test.csv", 1_028, 9),
    ],
)
def test_published_files_need_no_arguments(shared, name, documents, labels):
    corpus = textcat.read(shared / "files" / name)
    assert (len(corpus), len(set(corpus.labels))) == (documents, labels)


def test_texts_that_spill_over_are_whole(shared):
    corpus = textcat.read(shared / "files" / "spam.csv")
    assert "FML, PO Box 5249, MK17" in corpus.texts[corpus.rows.index(97)]
    assert "in 50 rows" in corpus.warnings[-1]


def test_a_file_without_quoting_keeps_its_quotes(shared):
    path = shared / "files" / "SMSSpamCollection"
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    assert textcat.read(path).texts == [line.partition("\t")[2] for line in lines]


def test_title_and_body_are_both_read(shared):
    corpus = textcat.read(shared / "files" / "ag_news_test.csv")
    assert "after talks\nUnions representing" in corpus.texts[0]


def test_single_quotes_are_taken_off(shared):
    corpus = textcat.read(shared / "files" / "10kgnad_test.csv")
    assert corpus.texts[0].startswith("Die Gewerkschaft")


def test_a_multi_label_corpus(shared):
    corpus = textcat.read(shared / "corpora" / "reuters90" / "train.jsonl.gz")
    assert (len(corpus), len({label for row in corpus.labels for label in row})) == (7_770, 90)


def test_the_quick_start_sample_reads_cleanly():
    corpus = textcat.read(Path(__file__).parents[2] / "corpora" / "support.csv")
    assert len(set(corpus.texts)) == len(corpus) == 720
    assert list(Counter(corpus.labels).values()) == [90] * 8
    assert corpus.warnings == []


def test_fasttext_lines_with_several_labels(shared):
    corpus = textcat.read(shared / "files" / "cooking.stackexchange.txt")
    assert (len(corpus), len({label for row in corpus.labels for label in row})) == (15_404, 736)
    assert corpus.texts[0] == "How much does potato starch affect a cheese sauce recipe?"


def test_a_workbook_with_numeric_labels(shared):
    path = shared / "files" / "Data_Train.xlsx"
    corpus = textcat.read(path)
    assert (len(corpus), set(corpus.labels)) == (7_628, {"0", "1", "2", "3"})
    assert corpus.texts == pd.read_excel(path, engine="openpyxl")["STORY"].tolist()
