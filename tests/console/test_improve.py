import re

from playwright.sync_api import expect

from tests.console.pages import (
    MISLABELLED,
    as_csv,
    button,
    card,
    choose_file,
    go,
    held,
    percent,
    queue_of,
    rows,
    stored,
)

NEW = as_csv(["text"], ["my lawyer will write"], ["hello there"], ["a word on the weather"])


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
    page.keyboard.press("+")
    expect(queue).to_contain_text("Text 2 of 3 · 1 answer saved")
    assert stored(server, own_model, role="correction") == {first: "legal 1"}


def test_labels_are_merged_compared_promoted_and_rolled_back(visit, server, own_model):
    def labels():
        return server.http.get(f"/models/{own_model}").json()["labels"]

    page = visit(server, f"#/models/{own_model}/improve")
    for old, new, told in ("refund", "billing", "merged into"), ("shipping", "post", "called"):
        rename(page, old, new)
        expect(page.get_by_text(f"{old} will be {told} {new}")).to_be_visible()
    button(page, "Retrain").click()
    comparison = card(page, "Version 2 beside version 1")
    expect(comparison).to_contain_text("the same 721 texts")
    assert "refund" in labels()
    coverage = server.http.get(f"/models/{own_model}/versions/2").json()["report"]["coverage"]
    expect(comparison).to_contain_text(f"{percent(coverage)}Would be answered")

    page.reload()
    button(comparison, "Promote version 2").click()
    expect(page.get_by_text("Version 2 now answers")).to_be_visible()
    assert {"refund", "shipping", "post"} & set(labels()) == {"post"}
    button(page, "Roll back to version 1").click()
    expect(page.get_by_text("Version 1 now answers")).to_be_visible()
    assert "refund" in labels()
    expect(comparison).to_be_hidden()
    made = [row[1] for row in rows(page, "Versions")]
    assert made[0].startswith("Version 1, retrained, refund → billing, shipping → post")
    assert made[1].startswith("A file of 721 texts")


def rename(page, old, new):
    card(page, "Rename or merge labels").locator("select").select_option(old)
    page.get_by_label("New name").fill(new)
    page.keyboard.press("Enter")


def test_renames_build_on_each_other_and_last_until_promoted(visit, server, own_model):
    address = f"#/models/{own_model}/improve"
    page = visit(server, address)
    for old, new in ("refund", "billing"), ("billing", "money"), ("shipping", "post"):
        rename(page, old, new)
        expect(page.get_by_text(re.compile(f"{old} will be .* {new}"))).to_be_visible()
    button(page, "Retrain").click()
    expect(card(page, "Version 2 beside version 1")).to_be_visible()

    other = visit(server, address)
    changes = card(other, "Rename or merge labels").get_by_role("listitem")
    expect(changes).to_have_count(3)
    button(changes.filter(has_text="shipping"), "Undo").click()
    expect(changes).to_have_count(2)
    button(page, "Retrain").click()
    expect(card(page, "Version 3 beside version 1")).to_be_visible()
    rename(other, "money", "cash")
    expect(changes.first).to_contain_text("cash")

    button(card(page, "Version 3 beside version 1"), "Promote version 3").click()
    expect(card(page, "Rename or merge labels").get_by_role("listitem")).to_have_text(
        ["money will be called cashUndo"]
    )
    labels = set(server.http.get(f"/models/{own_model}").json()["labels"])
    assert labels & {"refund", "billing", "money", "shipping", "post"} == {"money", "shipping"}


def test_a_precision_and_a_waiting_version_are_both_kept(visit, server, own_model):
    server.retrain(own_model, activate=False, label_map={"shipping": "post"})
    page = visit(server, f"#/models/{own_model}/judge")
    page.get_by_label("Precision wanted").fill("97")
    button(page, "Save for this model").click()
    expect(page.get_by_text("only where 97.0% will be right")).to_be_visible()
    go(page, "Improve")
    comparison = card(page, "Version 2 beside version 3")
    expect(comparison).to_contain_text("the same 721 texts")
    button(comparison, "Promote version 2").click()
    expect(page.get_by_text("with your saved settings")).to_be_visible()
    expect(page.get_by_text("beside version")).to_be_hidden()
    model = server.http.get(f"/models/{own_model}").json()
    assert (model["options"]["target_precision"], "post" in model["labels"]) == (0.97, True)


def test_a_waiting_version_can_be_discarded(visit, server, own_model):
    server.retrain(own_model, activate=False)
    page = visit(server, f"#/models/{own_model}/improve")
    button(page, "Discard it").click()
    expect(page.get_by_text("Version 2 is discarded")).to_be_visible()
    assert len(rows(page, "Versions")) == 1


def test_a_double_click_is_one_answer(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    choose_file(page, "new.csv", NEW)
    queue_of(page).locator(".choices button").first.dblclick()
    expect(queue_of(page)).to_contain_text("Text 2 of 3 · 1 answer saved")
    assert len(stored(server, own_model, role="correction")) == 1


def test_a_confirmed_label_stays_confirmed_and_a_correction_shows(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    expect(card(page, "Retrain")).to_contain_text("Nothing awaits retraining")
    button(page, "Find probably wrong labels").click()
    expect(queue_of(page)).to_contain_text(MISLABELLED)
    page.keyboard.press("2")
    expect(queue_of(page)).to_contain_text("1 answer saved")
    second = queue_of(page).locator(".passage").inner_text()
    page.keyboard.press("1")
    expect(card(page, "Retrain")).to_contain_text("1 labelled text.")
    page.get_by_text("The latest", exact=True).click()
    assert rows(page, "Latest labelled texts")[0][0] == second
    third = queue_of(page).locator(".passage").inner_text()

    page.reload()
    expect(queue_of(page)).to_contain_text(third)
    server.retrain(own_model, activate=True)
    page.reload()
    expect(card(page, "Retrain")).to_contain_text("Nothing awaits retraining")
    button(page, "Find probably wrong labels").click()
    expect(queue_of(page)).to_be_focused()
    expect(queue_of(page)).not_to_contain_text(MISLABELLED)


def test_a_label_that_is_not_in_use_is_asked_about(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    choose_file(page, "new.csv", NEW)
    expect(queue_of(page)).to_be_focused()
    page.keyboard.type("/Billing\n")
    expect(queue_of(page)).to_contain_text("Did you mean")
    page.keyboard.type("1/legal\n+")
    expect(queue_of(page).locator("option[value=legal]")).to_have_count(1)
    page.keyboard.type("/legal\n")
    expect(queue_of(page)).to_contain_text("3 answers saved")
    assert [*stored(server, own_model, role="correction").values()] == ["billing", "legal", "legal"]
    rename(page, "legal", "billing")
    expect(page.get_by_text("legal will be merged into billing")).to_be_visible()


def test_no_answer_is_lost_to_a_slow_server_a_retraining_or_a_reload(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    choose_file(page, "new.csv", NEW)
    expect(queue_of(page)).to_be_focused()
    release = held(page, "**/examples")
    page.keyboard.type("12")
    expect(queue_of(page)).to_contain_text("Text 3 of 3 · 0 answers saved")
    release()
    expect(queue_of(page)).to_contain_text("2 answers saved")

    button(page, "Retrain").click()
    page.get_by_label("Another label").fill("half typ")
    expect(card(page, "Version 2 beside version 1")).to_be_visible()
    expect(page.get_by_label("Another label")).to_have_value("half typ")
    page.reload()
    expect(queue_of(page)).to_contain_text("Text 3 of 3")

    page.route("**/examples", lambda request: request.abort())
    button(queue_of(page), "Accept").click()
    expect(page.get_by_text("Your answers wait in this tab")).to_be_visible()
    go(page, "Judge")
    page.unroute("**/examples")
    go(page, "Improve")
    expect(card(page, "Retrain")).to_contain_text("3 labelled texts")


def test_a_typed_label_is_what_is_accepted_and_a_refusal_waits(visit, server, own_model):
    page = visit(server, f"#/models/{own_model}/improve")
    choose_file(page, "new.csv", NEW)
    page.route("**/examples", lambda request: request.fulfill(status=500))
    page.get_by_label("Another label").fill("refund")
    button(queue_of(page), "Accept").click()
    go(page, "Judge")
    expect(page.get_by_role("alert")).to_contain_text("1 answer could not be saved")
    page.unroute("**/examples")
    with page.expect_response("**/examples"):
        button(page, "Try again").click()
    assert [*stored(server, own_model, role="correction").values()] == ["refund"]


def test_no_queue_comes_back_with_old_names(visit, server, own_model):
    server.retrain(own_model, label_map={"shipping": "post"}, activate=False)
    server.http.post(f"/models/{own_model}/audit?wait=300")
    page = visit(server, f"#/models/{own_model}/improve")
    expect(queue_of(page)).to_contain_text(MISLABELLED)
    choose_file(page, "new.csv", NEW)
    expect(queue_of(page)).to_contain_text("Text 1 of 3")
    button(card(page, "Version 2 beside version 1"), "Promote version 2").click()
    expect(page.get_by_text("The labels have changed")).to_be_visible()
    other = visit(server, f"#/models/{own_model}/improve")
    other.wait_for_load_state("networkidle")
    expect(queue_of(other)).to_be_hidden()
