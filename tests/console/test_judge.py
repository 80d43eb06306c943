import re

from playwright.sync_api import expect

from tests.console.pages import MISLABELLED, button, card, percent, rows
from tests.service.harness import eventually


def test_the_figures_are_the_reports_and_a_cell_opens_its_texts(visit, server, own_model):
    report = server.http.get(f"/models/{own_model}").json()["report"]
    page = visit(server, f"#/models/{own_model}/judge")
    expect(card(page, "Overall")).to_contain_text(percent(report["accuracy"]))
    weakest = min(report["per_label"], key=lambda label: report["per_label"][label]["f1"])
    assert rows(page, "Figures for each label")[0][0] == weakest

    page.get_by_role("button", name=re.compile("feedback.*taken for.*shipping")).click()
    expect(page.get_by_role("dialog")).to_contain_text(MISLABELLED)
    texts = page.get_by_role("dialog").get_by_role("listitem")
    expect(texts).to_have_count(report["confusion"]["feedback"]["shipping"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(texts.first).to_be_visible()
    expect(page.get_by_role("dialog")).not_to_contain_text(MISLABELLED)


def test_the_slider_foretells_the_share_handled_and_saves_it(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/judge")
    page.get_by_label("Precision wanted").fill("97")
    foretold = int(re.search(r"≈ (\d+)%", page.locator("output").inner_text())[1]) / 100
    button(page, "Save for this model").click()
    expect(page.get_by_text("only where 97.0% will be right")).to_be_visible()
    model = server.http.get(f"/models/{own_model}").json()
    assert model["options"]["target_precision"] == 0.97
    assert -0.005 <= model["report"]["coverage"] - foretold <= 0.05

    page.get_by_role("link", name="Try").click()
    page.get_by_label("Text", exact=True).fill("the")
    expect(page.get_by_text("it is not sure enough")).to_be_visible()
    page.get_by_role("link", name="Judge").click()
    button(page, "Answer everything").click()
    expect(page.get_by_text("answers whatever it can")).to_be_visible()
    assert server.http.get(f"/models/{own_model}").json()["options"]["target_precision"] is None


def test_recent_traffic_is_shown_beside_training_without_the_trials(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/try")
    page.get_by_label("Text", exact=True).fill("cancel my subscription")
    expect(page.locator(".verdict")).to_be_visible()
    server.classify(model=own_model, texts=["where is my parcel"] * 3 + ["ꙮ"])
    drift = lambda: server.http.get(f"/models/{own_model}").json()["drift"]  # noqa: E731
    eventually(lambda: drift()["recent"])
    page.get_by_role("link", name="Judge").click()
    expect(card(page, "Recent traffic")).to_contain_text("4 texts")
    trained = drift()["training"]["labels"]["shipping"]
    assert rows(page, "Label given")[0][:3] == ["shipping", percent(trained), "75.0%"]


def test_down_in_the_picture_goes_to_the_next_row(visit, server, sample_model):
    page = visit(server, f"#/models/{sample_model}/judge")
    page.locator(".cell").first.focus()
    tops = []
    for key in "ArrowDown", "ArrowDown", "ArrowUp":
        page.keyboard.press(key)
        tops.append(page.evaluate("document.activeElement.transform.baseVal[0].matrix.f"))
    assert 0 < tops[0] == tops[2] == tops[1] / 2


def test_a_share_of_one_label_is_caught(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/judge")
    page.get_by_label("Label to catch").select_option("refund")
    page.get_by_label("Share to catch").fill("95")
    button(page, "Catch 95% of it").click()
    expect(page.get_by_text("Set to catch 95% of refund")).to_be_visible()
    report = server.http.get(f"/models/{own_model}").json()["report"]
    assert report["per_label"]["refund"]["recall"] >= 0.95
    button(page, "Remove").click()
    expect(page.get_by_text("Set to catch")).to_be_hidden()
    assert server.http.get(f"/models/{own_model}").json()["options"]["target_recall"] is None


def test_settings_that_defeat_each_other_are_not_saved(visit, server, own_model):
    server.http.patch(f"/models/{own_model}", json={"target_precision": 0.95})
    page = visit(server, f"#/models/{own_model}/judge")
    page.get_by_label("Share to catch").fill("99")
    button(page, "Catch 99% of it").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    model = server.http.get(f"/models/{own_model}").json()
    assert (model["version"], len(model["versions"])) == (2, 2)
