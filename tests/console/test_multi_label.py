import pytest
from playwright.sync_api import expect

from tests.console.pages import button, card, choose_file, queue_of, stored

LATE = "where is my parcel, the delivery is late"


@pytest.fixture
def tagger(server, tagged, request):
    """The name of a multi-label model, one of whose texts has a label too many and lacks one."""
    name, rows = request.node.name[:60], zip(tagged.texts, tagged.labels, strict=True)
    documents = [{"text": text, "labels": labels} for text, labels in rows]
    server.train(
        name,
        [
            *documents,
            {"text": "the courier lost the package, says tracking", "labels": ["feedback"]},
        ],
    )
    return name


def test_each_label_has_its_own_figure(visit, server, tagger, tagged):
    text = max(tagged.texts, key=len)
    page = visit(server, f"#/models/{tagger}/try")
    page.get_by_label("Text", exact=True).fill(text)
    [prediction] = server.classify(model=tagger, text=text, top_k=8).json()["predictions"]
    given = prediction["ranking"][: len(prediction["labels"])]
    assert len(given) > 1
    expect(page.locator(".verdict > span")).to_have_text(
        [f"{each['label']} {min(99, int(100 * each['probability']))}% sure" for each in given]
    )


def test_labels_are_chosen_typed_or_left_out_on_purpose(visit, server, tagger):
    page = visit(server, f"#/models/{tagger}/improve")
    chosen = page.locator("[aria-pressed=true] bdi")
    choose_file(page, "new.txt", f"{LATE}\n".encode())
    expect(chosen).to_have_text(["shipping"])
    page.keyboard.press("2")
    expect(chosen).to_have_count(2)
    labels = chosen.all_text_contents()
    page.keyboard.press("Enter")
    expect(queue_of(page)).to_contain_text("1 answer saved")

    choose_file(page, "new.txt", "ꙮꙮ\nꙮꙮꙮ ꙮ\n".encode())
    expect(queue_of(page)).to_contain_text("Text 1 of 2")
    page.get_by_label("Another label").fill("billing")
    button(page, "Save").click()
    button(page, "Save").click()
    button(page, "None applies to this text").click()
    expect(queue_of(page)).to_contain_text("2 answers saved")
    assert list(stored(server, tagger, role="correction").values()) == [labels, ["billing"], []]


def test_additions_removals_and_the_comparison_are_rightly_named(visit, server, tagger):
    page = visit(server, f"#/models/{tagger}/improve")
    button(page, "Find probably wrong labels").click()
    expect(queue_of(page)).to_be_focused()
    while "says tracking" not in queue_of(page).locator(".passage").inner_text():
        page.keyboard.press("ArrowRight")
    expect(queue_of(page)).to_contain_text("shippingsuggested: add")
    expect(queue_of(page)).to_contain_text("feedbacksuggested: remove")
    button(page, "Retrain").click()
    expect(card(page, "Version 2 beside version 1")).to_contain_text("mean F1 of a text's labels")
