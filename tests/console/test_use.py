import io
import re

import openpyxl
from playwright.sync_api import expect

import textcat
from tests.console.pages import button, choose_file, downloaded, rows
from tests.readers.savers import workbook


def test_a_spreadsheet_comes_back_with_predictions(visit, server, own_model):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ("Ticket", "Message"), (7, "where is my parcel"), (8, "ꙮꙮ"):
        book.active.append(row)
    book.save(content)
    page = visit(server, f"#/models/{own_model}/use")
    name, path = downloaded(page, lambda: choose_file(page, "März.xlsx", content.getvalue()))
    assert name == "März-scored.xlsx"
    header, first, second = openpyxl.load_workbook(io.BytesIO(path.read_bytes())).active.values
    assert header == ("Ticket", "Message", "predicted_label", "confidence", "needs_review")
    assert (first[:3], first[4], second[4]) == ((7, "where is my parcel", "shipping"), False, True)
    assert "shipping" in [row[0] for row in rows(page, "Rows for each label")]


def test_a_model_is_downloaded_and_deleted(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/use")
    name, path = downloaded(page, button(page, "Download the model").click)
    assert name == f"{own_model}.textcat"
    assert textcat.load(path).classify("where is my parcel").label == "shipping"
    button(page, "Delete…").click()
    button(page, "Delete the model").click()
    expect(page).to_have_url(f"{server.http.base_url}/#/")
    assert server.http.get(f"/models/{own_model}").status_code == 404


def test_another_sheet_is_scored(visit, server, own_model):
    sheets = {"May": [["text"], ["refund my fee"]], "June": [["text"], ["where is my parcel"]]}
    page = visit(server, f"#/models/{own_model}/use")
    page.get_by_text("File settings").click()
    page.get_by_label("Sheet", exact=True).fill("June")
    choose_file(page, "year.xlsx", workbook(sheets))
    assert [row[0] for row in rows(page, "Rows for each label")] == ["shipping"]


def test_it_tells_the_truth_of_files_and_downloads(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/use")
    expect(page.get_by_text(re.compile(r"one file of [1-9][\d.]* [kM]B"))).to_be_visible()
    choose_file(page, "empty.csv", b"id,text\n")
    expect(page.get_by_role("alert")).to_contain_text("no rows to label")
    choose_file(page, "picture.bmp", b"BM6\x04\0\0\0\0\0\x006\0\0\0(\0\0\0" + b"\xff\n\x80" * 300)
    expect(page.get_by_role("alert")).to_contain_text("picture.bmp is")

    page.route("**/jobs/*/file", lambda request: request.abort())
    choose_file(page, "two.csv", b"text,more\nhello,where is my parcel\n")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_text("two-scored.csv is ready.")).to_be_visible()
    page.unroute("**/jobs/*/file")

    button(page, "Choose other columns").click()
    page.get_by_label("Use of more").select_option("Text")
    downloaded(page, button(page, "Label it again").click)
    expect(page.get_by_text("The texts were read from “text, more”")).to_be_visible()
    expect(page.get_by_text("is in your downloads")).to_be_visible()
