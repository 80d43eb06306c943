"""A scored file is the user's own, with three more columns."""

import io
import json

import openpyxl
import pytest

import textcat
from tests.batch import originals
from tests.readers.savers import written
from textcat.batch.layout import texts_in_file
from textcat.batch.score import score_file
from textcat.readers.source import InputFile


@pytest.fixture
def score(model):
    def score(content, extension, model=model):
        output = io.BytesIO()
        totals = score_file(model, io.BytesIO(content), output, extension=extension)
        return output.getvalue(), " ".join(totals.warnings)

    return score


@pytest.mark.parametrize("spark", [False, True], ids=["time stamps", "INT96"])
def test_parquets_columns_pass_through(score, spark):
    scored, warnings = score(given := originals.parquet(spark), ".parquet")
    originals.check_parquet(given, scored)
    assert not warnings


def test_what_another_format_cannot_hold_of_parquet_is_named(score):
    scored, warnings = score(originals.parquet(spark=True), ".jsonl")
    assert json.loads(scored.splitlines()[0])["far"].startswith("9999-12-31")
    assert "'binary' and 'nanoseconds' are not exact" in warnings


def test_a_workbook_keeps_its_formats_links_and_other_sheets(score):
    scored, _ = score(given := originals.xlsx(), ".xlsx")
    originals.check_xlsx(given, scored)


def test_a_scored_workbook_can_be_scored_again(score):
    scored, _ = score(score(originals.xlsx(), ".xlsx")[0], ".xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(scored))["Tickets"]
    assert [sheet[cell].value for cell in ("K2", "K3")] == ["predicted_label_2", "shipping"]


def test_what_another_format_cannot_hold_of_a_workbook_is_named(score):
    scored, warnings = score(originals.xlsx(), ".csv")
    assert b",6.02e+23," in scored
    assert "not its formats" in warnings
    assert "nor the other sheets: 'Notes'" in warnings


def test_new_cells_overwrite_nothing_and_are_never_formulas(score):
    book = openpyxl.Workbook()
    for row in [("text", "n"), ("late", 1), (), ("paid", 2, '=IF(B4,"","")')]:
        book.active.append(row)
    model = textcat.train(["late", "paid"], ["=1+1", "<b> & _x000D_"], calibrate=False)
    scored, _ = score(written(book.save), ".xlsx", model)
    sheet = openpyxl.load_workbook(io.BytesIO(scored)).active
    assert sheet["C4"].value == '=IF(B4,"","")'
    assert (sheet["D2"].value, sheet["D2"].data_type, sheet["D3"].value) == ("=1+1", "s", None)
    corpus = textcat.read(io.BytesIO(scored), text="text", label="predicted_label")
    assert corpus.labels == ["=1+1", "<b> & _x000D_"]


def test_labels_merged_down_an_ods_column_count_for_each_row():
    corpus = textcat.read(io.BytesIO(originals.ods_with_merged_labels()))
    assert (corpus.labels, corpus.warnings) == (["shipping", "shipping", "fees", "fees"], [])


def test_an_erasure_is_told_of_texts_on_other_sheets_and_in_nested_records(tmp_path):
    def texts(content, *columns):
        (tmp_path / "in").write_bytes(content)
        return set(texts_in_file(InputFile(tmp_path / "in"), columns, ()))

    assert {*originals.TEXTS, originals.ELSEWHERE} <= texts(originals.xlsx())
    records = [{"id": 1, "data": {"subject": "Late", "body": text}} for text in originals.TEXTS]
    found = texts(json.dumps(records).encode(), "data.subject", "data.body")
    assert {*originals.TEXTS, "Late\nmy parcel is late"} <= found
