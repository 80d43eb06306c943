"""Markup, right-to-left text and long names, through every view of a phone's screen."""

import re

from playwright.sync_api import expect

from tests.console.pages import MARKUP, as_csv, button, card, choose_file, downloaded

ARABIC, LONG = "أين طردي المتأخر؟", "__proto__" + "x" * 80
NAME = "x" * 64
PHONE = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
# Texts that differed only in a number would be one template, and be held out together.
ENDINGS = [f"{letter * 3} {letter * 4} {letter * 5}" for letter in "abcdefghijklmnopqrst"]
FILE = as_csv(
    (f"text {MARKUP}", "label"),
    *((f"{MARKUP} refund fee {n}", MARKUP) for n in ENDINGS),
    *((f"{ARABIC} {n}", "شحن") for n in ENDINGS),
    *((f"password is lost {n}", "constructor") for n in ENDINGS),
    *((f"cancel it all {n}", LONG) for n in ENDINGS),
    (f"{MARKUP} refund fee", "شحن"),
)


def check(page, where):
    expect(where).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_everything_stays_text_and_on_the_screen(visit, server):
    page = visit(server, "#/train", **PHONE)
    choose_file(page, f"{MARKUP}.csv", FILE)
    for name in "Your file", "First rows", "Labels":
        check(page, card(page, name))
    page.get_by_label("Name of the model").fill(NAME)
    button(page, "Train").click()

    page.get_by_label("Text", exact=True).fill(f"{MARKUP} <svg/onload=1> refund")
    check(page, page.locator(".verdict"))
    # The passage is the text as the model read it, which is without its proper tags.
    expect(page.locator(".passage")).to_contain_text("<svg/onload=1> refund")
    page.get_by_label("Text", exact=True).fill(ARABIC)
    expect(page.locator(".verdict")).to_contain_text("شحن")
    expect(page.locator(".passage")).to_have_css("direction", "rtl")

    page.get_by_role("link", name="Judge").click()
    check(page, card(page, "Each label"))
    page.get_by_role("button", name=re.compile("شحن.*taken for")).click()
    check(page, page.get_by_role("dialog").get_by_role("listitem"))
    button(page, "Close").click()

    page.get_by_role("link", name="Improve").click()
    button(page, "Find probably wrong labels").click()
    check(page, page.get_by_role("group", name="Review queue"))

    page.get_by_role("link", name="Use").click()
    expect(card(page, "Label a spreadsheet")).to_be_visible()
    downloaded(page, lambda: choose_file(page, f"{MARKUP}.csv", FILE))
    check(page, page.get_by_role("table"))

    for link in "Jobs", "Models":
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.get_by_text(NAME).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    table = page.get_by_role("group", name="Models")
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
