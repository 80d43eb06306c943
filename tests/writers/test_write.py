import csv
import datetime
import zipfile
from decimal import Decimal

import pytest
from python_calamine import CalamineWorkbook

from textcat import DataError, OptionError, TextcatWarning
from textcat.writers.write import write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " \r\n=1", "＝1"]
AWKWARD = ['a "b", c', "two\nlines", "007", "1.10", "-1", "+0.5", "مرحبا 😡", "_x000D_", "ftp://a"]


def read_back(path):
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))


@pytest.fixture(params=["table.csv", "table.xlsx"])
def path(request, tmp_path):
    return tmp_path / request.param


def test_cells_keep_their_values_and_types(path):
    write_table(path, ["text", "gap", "n"], ([text, None, 0.25] for text in AWKWARD))
    assert read_back(path) == [["text", "gap", "n"], *([text, "", 0.25] for text in AWKWARD)]


def test_half_an_emoji_is_replaced(path):
    write_table(path, ["text"], [["ok \ud83d"]])
    assert read_back(path) == [["text"], ["ok ?"]]


def test_a_failure_leaves_the_old_file_and_nothing_else(path):
    def rows():
        yield ["first"]
        raise DataError("no second")

    path.write_text("old")
    with pytest.raises(DataError, match="no second"):
        write_table(path, ["text"], rows())
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_csv_is_what_excel_expects(tmp_path):
    write_table(tmp_path / "A.CSV", ["ID", "n"], [["é", -1]])
    assert (tmp_path / "A.CSV").read_bytes() == '\ufeff"ID","n"\r\n"é",-1\r\n'.encode()


@pytest.mark.parametrize("text", FORMULAS)
def test_csv_marks_what_looks_like_a_formula_as_text(text, tmp_path):
    write_table(tmp_path / "a.csv", [text], [[text]])
    assert read_back(tmp_path / "a.csv") == [[f"'{text}"]] * 2


def test_xlsx_holds_formulas_and_markup_as_they_were_typed(tmp_path):
    texts = [*FORMULAS, "{=A1}", "<r></r>", "<r><t>a</t></r></is><f>1+1</f><is><r><t>b</t></r>"]
    write_table(tmp_path / "a.xlsx", ["=A2"], [[text] for text in texts])
    assert read_back(tmp_path / "a.xlsx") == [[text] for text in ["=A2", *texts]]
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_xlsx_spells_out_numbers_that_excel_would_change(tmp_path):
    write_table(tmp_path / "a.xlsx", ["id", "score"], [[10**18 + 1, float("nan")]])
    assert read_back(tmp_path / "a.xlsx")[1] == ["1000000000000000001", "nan"]


def test_xlsx_says_when_it_cuts_a_text_short(tmp_path):
    with pytest.warns(TextcatWarning, match="cut 1 of the texts"):
        write_table(tmp_path / "a.xlsx", ["text"], [["😡" * 20_000], ["short"]])
    assert read_back(tmp_path / "a.xlsx") == [["text"], ["😡" * 16_383], ["short"]]


@pytest.mark.parametrize(("columns", "rows"), [(1, 1_048_576), (16_385, 0)])
def test_xlsx_refuses_more_than_a_worksheet_holds(columns, rows, tmp_path):
    with pytest.raises(DataError, match="Write CSV instead"):
        write_table(tmp_path / "a.xlsx", ["text"] * columns, [[]] * rows)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "remedy"), [("a.pdf", r"\.csv, \.tsv, \.xlsx"), ("missing/a.csv", "another place")]
)
def test_a_bad_destination_is_explained(name, remedy, tmp_path):
    with pytest.raises(OptionError, match=remedy):
        write_table(tmp_path / name, ["text"], [])


def test_xlsx_keeps_the_types_that_it_has(tmp_path):
    kept = [True, datetime.date(2024, 5, 6), datetime.datetime(2024, 5, 6, 7, 8, 9)]
    zoned = datetime.datetime(2024, 5, 6, tzinfo=datetime.UTC)
    write_table(tmp_path / "a.xlsx", list("abcdef"), [[*kept, Decimal("0.1"), zoned, ["=a"]]])
    _, row = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0).to_python()
    assert row == [*kept, 0.1, "2024-05-06T00:00:00+00:00", '["=a"]']
