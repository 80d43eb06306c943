from playwright.sync_api import expect

from tests import catalogue
from tests.console.pages import button, card, go, rows


def test_thousands_of_labels_are_listed_a_few_hundred_at_a_time(visit, server):
    pairs = zip(*catalogue.rows(9000, 1), strict=True)
    server.train("catalogue", [{"text": text, "label": label} for text, label in pairs])
    page = visit(server, "#/models/catalogue/judge")
    assert [row[0] for row in rows(page, "Figures for the best few labels")][3:5] == ["All", "Rare"]
    assert len(rows(page, "Figures for each label")) == 300
    card(page, "Each label").get_by_role("button", name="Show more").click()
    assert len(rows(page, "Figures for each label")) == 600

    go(page, "Improve")
    renaming = card(page, "Rename or merge labels")
    expect(renaming.locator("select")).to_have_count(0)
    renaming.get_by_label("Label", exact=True).fill("> p19")
    expect(renaming.locator("option").first).to_have_attribute("value", catalogue.name(19))
    renaming.get_by_label("Label", exact=True).fill(catalogue.name(19))
    renaming.get_by_label("New name").fill("teapot")
    button(page, "Add change").click()
    expect(renaming).to_contain_text("p19 will be called teapot")
