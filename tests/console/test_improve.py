from playwright.sync_api import expect

from tests.console.pages import MISLABELLED, as_csv, button, card, choose_file


def stored(server, name, **query):
    reply = server.http.get(f"/models/{name}/examples", params={"limit": 1000, **query})
    return {example["text"]: example["label"] for example in reply.json()["examples"]}


def test_wrong_and_uncertain_labels_are_corrected_from_the_keyboard(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    queue = page.get_by_role("group", name="Review queue")
    button(page, "Find probably wrong labels").press("Enter")
    expect(queue).to_contain_text(MISLABELLED)
    page.keyboard.press("1")
    expect(queue).to_contain_text("1 answer saved")
    assert stored(server, own_model, role="representative")[MISLABELLED] == "shipping"

    texts = "where is my parcel, the delivery is late", "my lawyer will write", "hello there"
    choose_file(page, "new.csv", as_csv(["text"], *zip(texts)))
    expect(queue).to_contain_text("Text 1 of 3")
    first = queue.locator(".passage").inner_text()
    assert first != texts[0]
    page.keyboard.press("ArrowRight")
    expect(queue).to_contain_text("Text 2 of 3")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("/legal 1\n")
    expect(queue).to_contain_text("Text 2 of 3 · 1 answer saved")
    assert stored(server, own_model, role="correction") == {first: "legal 1"}


def test_labels_are_merged_compared_promoted_and_rolled_back(visit, server, own_model):
    def labels():
        return server.http.get(f"/models/{own_model}").json()["labels"]

    page = visit(server, f"#/models/{own_model}/improve")
    for old, new, told in ("refund", "billing", "merged into"), ("shipping", "post", "called"):
        card(page, "Rename or merge labels").locator("select").select_option(old)
        page.get_by_label("New name").fill(new)
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"{old} will be {told} {new}")).to_be_visible()
    button(page, "Retrain").click()
    comparison = card(page, "Version 2 beside version 1")
    expect(comparison).to_contain_text("the same 721 texts")
    assert "refund" in labels()

    page.reload()
    button(comparison, "Promote version 2").click()
    expect(page.get_by_text("Version 2 now answers")).to_be_visible()
    assert {"refund", "shipping", "post"} & set(labels()) == {"post"}
    button(page, "Roll back to version 1").click()
    expect(page.get_by_text("Version 1 now answers")).to_be_visible()
    assert "refund" in labels()


def test_a_text_is_given_several_labels(visit, server, tagged):
    rows = zip(tagged.texts, tagged.labels, strict=True)
    server.train("tagger", [{"text": text, "labels": labels} for text, labels in rows])
    page = visit(server, "#/models/tagger/improve")
    choose_file(page, "new.txt", b"where is my parcel, the delivery is late\n")
    chosen = page.locator("[aria-pressed=true] bdi")
    expect(chosen).to_have_text(["shipping"])
    page.keyboard.press("2")
    expect(chosen).to_have_count(2)
    labels = chosen.all_text_contents()
    page.keyboard.press("Enter")
    expect(page.get_by_text("That was the last one")).to_be_visible()
    assert list(stored(server, "tagger", role="correction").values()) == [labels]
