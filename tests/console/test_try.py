import json
import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.console.pages import button, percent, rows


def test_labels_are_ranked_as_you_type_with_the_deciding_words_marked(visit, server, sample_model):
    page = visit(server, f"#/models/{sample_model}/try")
    expect(page.get_by_label("Text", exact=True)).to_be_focused()
    text = "😀😀 so where is my parcel"
    page.keyboard.type(text)
    expect(page.locator(".passage")).to_have_text(text)
    assert "parcel" in page.locator(".passage mark.strong").all_text_contents()
    reply = server.classify(model=sample_model, text=text, top_k=5, trial=True)
    ranking = reply.json()["predictions"][0]["ranking"]
    shown = [[each["label"], "", percent(each["probability"])] for each in ranking]
    assert rows(page, "Ranked labels") == shown
    page.get_by_label("Text", exact=True).fill("ꙮꙮꙮ")
    expect(page.get_by_text("The model knows none of these words")).to_be_visible()


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("curl")), reason="needs sh and curl")
def test_the_copied_requests_run_as_they_are(visit, server, sample_model, tmp_path):
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit(server, f"#/models/{sample_model}/try", permissions=permissions)
    text = 'parcel\'s "late" $(touch made) `touch made` \\ \x9b\nwhere is my parcel 😀'
    page.get_by_label("Text", exact=True).fill(text)
    expect(page.locator(".verdict")).to_be_visible()

    def run(language, *command):
        button(page, f"Copy {language}").click()
        code = page.evaluate("navigator.clipboard.readText()")
        assert "\x9b" not in code
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        return subprocess.check_output([*command, "-c", code], cwd=tmp_path, env=environment)

    expected = server.classify(model=sample_model, text=text, top_k=5, explain=True).json()
    assert json.loads(run("curl", "sh")) == expected
    assert run("Python", sys.executable).strip() == b"shipping"
    assert list(tmp_path.iterdir()) == []


def test_an_error_leaves_no_stale_ranking_and_a_reload_keeps_the_text(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/try")
    page.get_by_label("Text", exact=True).fill("my parcel is late")
    expect(page.locator(".verdict")).to_be_visible()
    page.reload()
    expect(page.locator(".verdict")).to_contain_text("shipping")
    page.route("**/classify", lambda request: request.abort())
    page.get_by_label("Text", exact=True).fill("my fee")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("table")).to_be_hidden()
