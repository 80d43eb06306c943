"""Dates, groups, fields and levels, from the file to the figures."""

from playwright.sync_api import expect

from tests.console.pages import as_csv, button, card, choose_file, go, percent, rows

AREAS = {"billing": "money", "refund": "money", "shipping": "goods", "feedback": "goods"}


def shop(support):
    pairs = [pair for pair in zip(support.texts, support.labels, strict=True) if pair[1] in AREAS]
    return as_csv(
        ("Created", "Message", "Area", "Category", "Desk", "Customer"),
        *(
            (
                f"2024-{1 + n % 12:02}-15",
                text,
                AREAS[label],
                label,
                label[0] * (n % 2),
                f"c{n % 30}",
            )
            for n, (text, label) in enumerate(pairs)
        ),
    )


def test_columns_are_explained_marked_and_then_used(visit, server, support):
    page = visit(server, "#/train")
    choose_file(page, "shop.csv", shop(support))
    headings = card(page, "First rows").get_by_role("columnheader")
    expect(headings.nth(0)).to_contain_text("It looks like the date")
    expect(headings.nth(1)).to_contain_text("Its name says so.")
    expect(page.get_by_label("Use of Desk")).not_to_contain_text("Date")
    for column, role in (
        ("Area", "levels"),
        ("Desk", "fields"),
        ("Customer", "group"),
        ("Created", ""),
    ):
        with page.expect_response("**/preview"):
            page.get_by_label(f"Use of {column}").select_option(role)
        expect(card(page, "Labels")).to_contain_text("money > refund")
    button(page, "Train").click()

    page.get_by_label("Text", exact=True).fill("I want my money back")
    page.get_by_label("Desk").fill("r")
    expect(page.get_by_role("table", name="What the values add")).to_contain_text("Desk: r")
    path = page.get_by_role("list", name="Path of the best guess")
    expect(path.locator("bdi")).to_have_text(["money", "refund"])
    expect(page.get_by_label("Python")).to_contain_text('"fields": {"Desk":"r"}')

    go(page, "Judge")
    expect(card(page, "Overall")).to_contain_text("Each group was judged by a model of the other")
    report = server.http.get("/models/shop").json()["report"]
    expect(card(page, "Overall")).to_contain_text(f"{percent(report['baseline'])}Baseline")
    page.get_by_label("Fold the labels below to").select_option("Level 1")
    branches = rows(page, "Figures for each label")
    right = sum(int(texts) * float(recall[:-1]) / 100 for _, texts, _, recall, *_ in branches)
    assert sorted(row[0] for row in branches) == ["goods", "money"]
    top = report["per_level"][0]
    assert round(right) == round(top["accuracy"] * top["rows"])


def test_labels_that_look_like_paths_are_offered_as_such(visit, server, support):
    pairs = zip(support.texts, support.labels, strict=True)
    lines = [(text, f"{AREAS[label]}/{label}") for text, label in pairs if label in AREAS]
    page = visit(server, "#/train")
    choose_file(page, "paths.csv", as_csv(("text", "label"), *lines))
    expect(page.get_by_label("These are paths")).to_be_checked()
    expect(page.get_by_label("Use of label").locator("option")).to_have_count(3)
    button(page, "Train").click()
    expect(page.get_by_role("heading", name="paths", exact=True)).to_be_visible()
    assert server.http.get("/models/paths").json()["options"]["hierarchy"] == "/"
