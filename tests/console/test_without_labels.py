"""From a file of texts to a promoted model, through the screens alone."""

import re

import pytest
from playwright.sync_api import expect

import textcat
from tests.console.pages import as_csv, button, card, choose_file, go, percent, queue_of
from tests.service.harness import Server


def start(page, name, corpus):
    choose_file(page, f"{name}.csv", as_csv(["message"], *zip(corpus.texts)))
    page.get_by_label("One on each line").fill("\n".join(sorted(set(corpus.labels))))
    button(page, "Start").click()
    expect(queue_of(page).locator(".passage")).to_be_visible()


def answer(page, corpus, count):
    """Accept each guess that is right, and type the label where it is not."""
    truth = dict(zip(corpus.texts, corpus.labels, strict=True))
    for _ in range(count):
        label = truth[queue_of(page).locator(".passage").text_content()]
        is_right = queue_of(page).locator("[aria-pressed=true] bdi").text_content() == label
        page.keyboard.type("\n" if is_right else f"/{label}\n")


def settle(page):
    """Let it learn every answer so far."""
    expect(page.get_by_role("progressbar")).to_have_count(0)
    with page.expect_response("**/retrain?*"):
        button(page, "Learn now").click()
    expect(button(page, "Learn now")).to_be_enabled()


def test_labelling_goes_on_while_it_learns_and_shows_the_gain(visit, server, support):
    page = visit(server, "#/start")
    start(page, "pile", support)
    answer(page, support, 20)
    expect(page.get_by_text("Version 2 ·")).to_be_visible()
    skipped = queue_of(page).locator(".passage").text_content()
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(queue_of(page)).to_contain_text("and 20 before")
    answer(page, support, 90)
    expect(queue_of(page)).to_contain_text("90 answers saved")
    settle(page)

    examples = server.examples("pile").values()
    roles = [role for *_, role in examples]
    assert len(roles) == 110
    assert 20 <= roles.count("representative") <= 40
    assert skipped not in {text for text, *_ in examples}
    report = server.http.get("/models/pile").json()["report"]
    gained = card(page, "What labelling has gained")
    expect(gained).to_contain_text(f"{percent(report['accuracy'], 0)}Now")
    expect(gained).to_contain_text("From the names alone")
    expect(gained.get_by_role("img", name="Accuracy against texts labelled")).to_be_visible()


def test_topics_are_adopted_at_the_start_and_later(visit, server, support):
    page = visit(server, "#/start")
    choose_file(page, "topics.txt", "\n".join(support.texts).encode())
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_have_text("Name at least two categories.")
    button(page, "Find topics in the texts").click()

    def adopt(place, name):
        field = page.get_by_label("Name of the category").nth(place)
        field.fill(name)
        field.press("Enter")
        expect(page.get_by_text(f"Added as {name}")).to_be_visible()

    adopt(0, "first")
    adopt(1, "second")
    go(page, "Models")
    page.go_back()
    expect(page.get_by_label("One on each line")).to_have_value(re.compile("first: .*\nsecond: "))
    button(page, "Start").click()
    button(page, "Look for missing categories").click()
    page.get_by_label("Name of the category").nth(1).fill("other")
    page.keyboard.press("Enter")
    adopt(0, "third")
    labels = server.http.get("/models/topics").json()["labels"]
    assert labels == ["first", "other", "second", "third"]
    go(page, "Judge")
    expect(page.get_by_role("link", name="Label some texts to measure it.")).to_be_visible()


@pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")
def test_banking77_reaches_a_fast_promoted_model(visit, shared, encoder, tmp_path):
    pool, test = (
        textcat.read(shared / "corpora" / "banking77" / f"{split}.jsonl.gz")
        for split in ("train", "test")
    )
    with Server(tmp_path, encoders=encoder) as server:
        page = visit(server)
        go(page, "Start without labels")
        start(page, "bank", pool)
        answer(page, pool, 40)
        expect(queue_of(page)).to_contain_text("40 answers saved")
        settle(page)
        button(page, "Make a fast version").click()
        go(page, "Compare them")
        page.get_by_role("button", name="Promote version").first.click()
        expect(page.get_by_text("now answers.")).to_be_visible()
        (tmp_path / "model").write_bytes(server.http.get("/models/bank/file").content)
        page.close()
    model = textcat.load(tmp_path / "model")
    assert model.options["distil"]
    assert textcat.evaluate(model, test).accuracy > 0.69


def test_a_skipped_text_can_be_had_again(visit, server):
    texts = ["late parcel", "wrong invoice", "invoice twice"]
    server.train("tiny", [], descriptions=["parcel", "invoice"], unlabelled=texts)
    page = visit(server, "#/models/tiny/label")
    skipped = queue_of(page).locator(".passage").text_content()
    page.keyboard.press("ArrowRight")
    page.keyboard.type("11")
    expect(queue_of(page)).to_contain_text("2 answers saved")
    page.reload()
    button(page, "Show the 1 skipped again").click()
    expect(queue_of(page).locator(".passage")).to_have_text(skipped)
