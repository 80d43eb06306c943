import io

import openpyxl
from playwright.sync_api import expect

import textcat
from tests.console.pages import button, choose_file, downloaded, rows
from tests.readers.savers import workbook


def test_a_spreadsheet_comes_back_with_predictions(visit, server, sample_model):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ("Ticket", "Message"), (7, "where is my parcel"), (8, "ꙮꙮ"):
        book.active.append(row)
    book.save(content)
    page = visit(server, f"#/models/{sample_model}/use")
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


def test_another_sheet_is_scored(visit, server, sample_model):
    sheets = {"May": [["text"], ["refund my fee"]], "June": [["text"], ["where is my parcel"]]}
    page = visit(server, f"#/models/{sample_model}/use")
    page.get_by_text("Text and sheet settings").click()
    page.get_by_label("Sheet", exact=True).fill("June")
    choose_file(page, "year.xlsx", workbook(sheets))
    assert [row[0] for row in rows(page, "Rows for each label")] == ["shipping"]
