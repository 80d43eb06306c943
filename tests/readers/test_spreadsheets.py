import datetime
import io

import openpyxl
import pytest
import xlsxwriter

import textcat
from tests.readers.savers import workbook, written, xls, zipped
from textcat.readers.formats import open_table
from textcat.readers.source import InputFile

HEADER = ("text", "label")
DATA = [HEADER, *[("late parcel", "shipping"), ("refund me", "billing")] * 4]
SHEETS = {
    "Cover": [("Exported on Monday",)],
    "Legend": [("label", "description"), ("billing", "about money")],
    "Tickets": DATA,
    "Test": [HEADER, ("lost box", "shipping")],
}


def test_numbers_read_as_they_are_shown(read_file):
    rows = [("t", 3), ("t", 3.0), ("t", 0.1 + 0.2), ("t", "007"), (12345678901234, -1)]
    for content in (workbook({"s": [HEADER, *rows]}), workbook({"s": [HEADER, *rows]}, "odf")):
        assert read_file(content).labels == ["3", "3", "0.3", "007", "-1"]
    assert read_file(xls(rows)).texts[-1] == "12345678901234"


def test_a_table_keeps_its_cells_types():
    row = ["late", 3, 1.5, True, datetime.datetime(2024, 1, 2, 3, 4)]
    with open_table(InputFile(io.BytesIO(workbook({"s": [("text", *"abcd"), row]})))) as table:
        assert [each.cells for each in table.rows] == [row]


def test_the_sheet_of_data_is_found_and_reported(read_file):
    corpus = read_file(workbook(SHEETS))
    assert len(corpus) == 8
    assert "'Tickets', not 'Cover', 'Legend' or 'Test'" in corpus.warnings[0]


@pytest.mark.parametrize("sheet", ["Test", " test", "4", 4])
def test_a_sheet_is_chosen_by_name_or_number(read_file, sheet):
    corpus = read_file(workbook(SHEETS), sheet=sheet)
    assert (corpus.texts, corpus.warnings) == (["lost box"], [])


def test_a_missing_sheet_is_an_error(read_file):
    with pytest.raises(textcat.DataError, match=r"no sheet 'Train'. Its sheets are 'Cover'"):
        read_file(workbook(SHEETS), sheet="Train")
    with pytest.raises(textcat.DataError, match="Leave out the sheet setting"):
        read_file("text,label\nt,a\n", sheet="Train")


def test_a_hidden_sheet_is_read_only_when_named(read_file):
    book = openpyxl.load_workbook(io.BytesIO(workbook({"Old": DATA, "Test": SHEETS["Test"]})))
    book["Old"].sheet_state, book.active = "hidden", 1
    assert len(read_file(written(book.save))) == 1
    assert len(read_file(written(book.save), sheet="Old")) == 8


def test_a_report_as_people_lay_it_out(read_file):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C3:D3", "Tickets in March")
        sheet.write_row("C5", ["Message ", "CATEGORY"])
        sheet.write_column("C6", ["late\r\nparcel", "lost _x000D_ box", None, "refund", "other"])
        sheet.merge_range("D6:D7", "shipping")
        sheet.write_formula("D9", '="bill"&"ing"', value="billing")
        sheet.write_formula("D10", "=NA()", value="#N/A")
    corpus = read_file(file.getvalue())
    assert corpus.texts == ["late\r\nparcel", "lost _x000D_ box", "refund"]
    assert (corpus.labels, corpus.rows) == (["shipping", "shipping", "billing"], [6, 7, 9])
    assert "Skipped 1 row with no label: row 10." in corpus.warnings


def test_a_workbook_may_be_zipped(read_file):
    assert len(read_file(zipped({"export.xlsx": workbook(SHEETS)}), sheet="Test")) == 1


def test_a_word_document_is_not_taken_for_folders_of_texts(read_file):
    with pytest.raises(textcat.DataError, match="a document, not a table"):
        read_file(zipped({"[Content_Types].xml": "", "word/a.xml": "a", "docProps/b.xml": "b"}))
