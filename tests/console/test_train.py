import os

from playwright.sync_api import expect

from tests.console.pages import as_csv, button, card, choose_file, drop_file, rows
from tests.readers.savers import workbook
from tests.service.harness import SAMPLE, Server

TICKETS = as_csv(
    ("Subject", "Message", "Category", "Team"),
    *((f"fee {n}", f"please refund my fee of {n} pounds", "billing", "money") for n in range(8)),
    *((f"box {n}", f"my parcel is {n} days late again", "shipping", "vans") for n in range(6)),
)


def test_with_no_models_one_click_trains_the_sample(visit, tmp_path):
    with Server(tmp_path) as server:
        assert server.http.get("/console/sample.csv").content == SAMPLE.read_bytes()
        page = visit(server)
        button(page, "Train the sample").click()
        page.get_by_label("Text", exact=True).fill("my parcel is late")
        expect(page.locator(".verdict")).to_contain_text("shipping")
        page.get_by_role("link", name="Models").click()
        assert rows(page, "Models")[0][:3] == ["sample", "8", "1"]


def test_a_dropped_file_is_trained_with_the_columns_and_options_chosen(visit, server):
    page = visit(server, "#/train")
    drop_file(page, "Équipe tickets.csv", TICKETS.decode())
    assert rows(page, "First rows")[0][:2] == ["fee 0", "please refund my fee of 0 pounds"]
    assert rows(page, "Texts for each label") == [["billing", "8", ""], ["shipping", "6", ""]]
    page.get_by_label("Use of Team").select_option("Label")
    expect(card(page, "Labels")).to_contain_text("vans")
    expect(page.get_by_label("Use of Category")).to_have_value("")

    expect(page.locator("[name=method]")).to_be_hidden()
    page.get_by_text("Options", exact=True).click()
    page.locator("[name=method]").select_option("knn")
    page.get_by_label("k", exact=True).fill("3")
    page.get_by_label("Name of the model").press("Enter")
    expect(page.get_by_role("heading", name="equipe-tickets", exact=True)).to_be_visible()
    model = server.http.get("/models/equipe-tickets").json()
    assert (model["labels"], model["method"]) == (["money", "vans"], "knn")
    assert model["options"]["k"] == 3
    page.get_by_label("Text", exact=True).fill("late parcel")
    assert rows(page, "Most similar examples")[0][1] == "vans"


def test_a_bad_file_is_explained_and_can_be_replaced(visit, server):
    page = visit(server, "#/train", viewport={"width": 1366, "height": 650})
    choose_file(page, "photo.png", b"\x89PNG\r\n\x1a\n" + bytes(100))
    expect(page.get_by_role("alert")).to_contain_text("photo.png")
    choose_file(page, "one.csv", as_csv(("text", "label"), ("late van", "a"), ("lost box", "a")))
    expect(page.get_by_role("alert")).to_contain_text("Two labels are needed")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(button(page, "Train")).to_be_hidden()
    choose_file(page, "case.csv", TICKETS + b"fee,another refund of a fee,Billing,money\n")
    expect(card(page, "First rows")).to_contain_text("look alike")
    expect(button(page, "Train")).to_be_visible()


def test_a_file_that_was_saved_again_is_named_as_the_cause(visit, server, tmp_path):
    (file := tmp_path / "edited.csv").write_bytes(TICKETS)
    page = visit(server, "#/train")
    page.locator("input[type=file]").set_input_files(file)
    expect(card(page, "Labels")).to_be_visible()
    file.write_bytes(TICKETS * 2)
    os.utime(file, (0, 0))
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("The file has changed")


def test_a_job_that_fails_says_why(visit, server):
    page = visit(server, "#/train")
    choose_file(page, "failing.csv", TICKETS)
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("max_size").fill("100")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("Raise max_size")
    assert server.http.get("/jobs?model=failing").json()["jobs"][0]["status"] == "failed"


def test_a_training_shows_its_progress_on_any_visit_and_can_be_cancelled(visit, server):
    content = SAMPLE.read_bytes()
    job = server.upload("slow", content, wait=0)
    trainer = server.trainer()
    trainer.suspend()
    page = visit(server)
    expect(card(page, "Training slow").get_by_role("progressbar")).to_be_visible()
    button(page, "Cancel").click()
    expect(card(page, "Training slow")).to_contain_text("Cancelled")
    expect(page.get_by_text("Cancelled")).to_be_focused()
    assert server.job(job)["status"] == "cancelled"


def test_a_listed_encoder_is_offered_and_its_share_is_shown(visit, encoder, tmp_path):
    with Server(tmp_path, encoders=encoder) as server:
        page = visit(server, "#/train")
        choose_file(page, "tickets.csv", TICKETS)
        page.get_by_text("Options", exact=True).click()
        page.locator("[name=encoder]").select_option(encoder)
        button(page, "Train").click()
        page.get_by_label("Text", exact=True).fill("reimbursement")
        expect(page.locator(".verdict")).to_contain_text("billing")
        expect(page.get_by_text("as the encoder reads it, adds +")).to_be_visible()
        assert server.log()


def test_a_wrong_column_is_chosen_back_and_no_other_is_guessed(visit, server):
    page = visit(server, "#/train")
    choose_file(page, "tickets.csv", TICKETS)
    page.get_by_label("Use of Category").select_option("Text")
    expect(page.get_by_role("alert")).to_have_text("Choose the column that holds the label.")
    expect(page.get_by_label("Use of Team")).to_have_value("")
    expect(button(page, "Train")).to_be_hidden()
    page.get_by_label("Use of Category").select_option("Label")
    expect(card(page, "Labels")).to_contain_text("billing")


def test_an_unclear_workbook_is_explained_without_flags(visit, server):
    table = [("Beitrag", "Wer", "Was")]
    table += [(f"mein Paket ist {n} Tage zu spät", "AB"[n % 2], "XYZ"[n % 3]) for n in range(30)]
    page = visit(server, "#/train")
    choose_file(page, "Mappe.xlsx", workbook({"Januar": table, "Februar": table}))
    expect(page.get_by_role("alert")).to_contain_text("Choose it in the menu above its column.")
    expect(card(page, "First rows")).to_contain_text("not 'Februar'")
    page.get_by_text("File settings", exact=True).click()
    page.get_by_label("Sheet", exact=True).fill("März")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no sheet 'März'")
    expect(card(page, "First rows")).to_be_hidden()
