"""What surrounds the views: the files, the policy, the key and the address."""

import pytest
from playwright.sync_api import Error, expect

from tests.console.pages import button
from tests.service.harness import API_KEY, Server, problem


def test_only_the_consoles_own_files_are_served(server):
    reply = server.http.get("/console/app.js")
    assert reply.headers["content-type"].startswith("text/javascript")
    again = server.http.get("/console/app.js", headers={"if-none-match": reply.headers["etag"]})
    assert again.status_code == 304
    for name in "..%2Fapp.py", "page.py", "index.html":
        problem(server.http.get(f"/console/{name}"), 404)


def test_the_policy_keeps_a_string_from_becoming_markup(browser, server):
    with browser.new_page() as page:
        page.goto(str(server.http.base_url))
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_an_unknown_model_is_explained(visit, server):
    page = visit(server, "#/models/<b>gone/try")
    expect(page.get_by_role("alert")).to_contain_text("<b>gone")
    expect(page.get_by_role("alert")).not_to_contain_text("GET")
    expect(page.get_by_role("link", name="Back to the models")).to_be_visible()


def test_a_file_behind_a_key_and_a_prefix(visit, model, tmp_path):
    model.save(tmp_path / "desk.textcat")
    with Server(tmp_path, "desk.textcat", api_key=API_KEY, root_path="/ml/textcat") as server:
        page = visit(server, "ml/textcat#/models/desk/try")
        page.get_by_label("Key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_label("Key", exact=True).fill(API_KEY)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="desk")).to_be_visible()
        page.reload()
        for close in lambda: page.keyboard.press("Escape"), button(page, "Cancel").click:
            button(page, "Change key").click()
            close()
            expect(page.get_by_role("dialog")).to_be_hidden()
