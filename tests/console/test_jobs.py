"""Work that goes on, or fails, while its page is left."""

from playwright.sync_api import expect

from tests.console.pages import button, card, choose_file, downloaded, go, held
from tests.service.harness import SAMPLE


def test_a_second_file_of_one_name_replaces_nothing_unasked(visit, server):
    page = visit(server, "#/train")
    choose_file(page, "export.csv", SAMPLE.read_bytes())
    release = held(page, "**/train?*")
    button(page, "Train").click()
    expect(page.get_by_text("Sending")).to_be_visible()
    choose_file(page, "export.csv", b"text,label\nlate box,a\nbig fee,b\n")
    name = page.get_by_label("Name of the model")
    expect(name).to_have_value("export-2")
    name.fill("export")
    button(page, "Train").click()
    button(page.get_by_role("dialog", name="Replace export?"), "Close").click()

    release()
    expect(page.get_by_role("link", name="Open it")).to_be_visible()
    expect(card(page, "Your file")).to_contain_text("has 2 texts")
    assert len(server.http.get("/jobs?model=export").json()["jobs"]) == 1


def test_a_training_that_is_left_while_sending_and_then_fails_is_found(visit, server):
    page = visit(server, "#/train")
    choose_file(page, "doomed.csv", SAMPLE.read_bytes())
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("max_size").fill("100")
    release = held(page, "**/train?*")
    button(page, "Train").click()
    expect(page.get_by_text("Sending")).to_be_visible()
    go(page, "Models")
    expect(card(page, "Training doomed")).to_contain_text("Sending")
    release()
    expect(card(page, "Training doomed")).to_contain_text("Raise max_size")
    other = visit(server, "#/jobs")
    expect(other.get_by_role("listitem").first).to_contain_text("Raise max_size")


def test_an_upload_that_is_refused_after_its_page_was_left_is_found(visit, server, sample_model):
    page = visit(server, f"#/models/{sample_model}/use")
    release = held(page, "**/score?*")
    choose_file(page, "paper.pdf", b"%PDF-1.7")
    expect(page.get_by_text("Sending")).to_be_visible()
    go(page, "Jobs")
    release()
    expect(page.get_by_role("listitem").first).to_contain_text("paper.pdf is a PDF")


def test_a_scored_file_is_there_on_any_later_visit(visit, server, own_model):
    server.score(own_model, b"text\nwhere is my parcel\n", wait=0)
    for address, words in (
        (f"#/models/{own_model}/use", "Download it"),
        ("#/jobs", "Download the file"),
    ):
        page = visit(server, address)
        assert downloaded(page, button(page, words).first.click)[0] == "new-scored.csv"
