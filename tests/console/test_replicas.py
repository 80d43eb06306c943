"""The console behind a balancer that sends each request to the other of two replicas."""

from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.console.pages import MISLABELLED, button, card, choose_file, downloaded, go, queue_of
from tests.service import backends
from tests.service.harness import SAMPLE, Server


@pytest.mark.skipif(not backends.ARE_RUNNING, reason="needs PostgreSQL and S3: see backends.py")
def test_the_main_path_holds_when_requests_alternate(browser, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("replica") for _ in range(2)]
    settings = backends.fresh_settings()
    with Server(folders[0], **settings) as one, Server(folders[1], **settings) as other:
        turns, page = cycle([one.port, other.port]), browser.new_page()
        page.set_default_timeout(120_000)

        def balance(route):
            route.continue_(url=route.request.url.replace(f":{one.port}", f":{next(turns)}", 1))

        page.route("**/*", balance)
        page.goto(f"{one.http.base_url}/#/train")
        choose_file(page, "both.csv", SAMPLE.read_bytes() + f"{MISLABELLED},feedback\n".encode())
        button(page, "Train").click()
        page.get_by_label("Text", exact=True).fill("my parcel is late")
        expect(page.locator(".verdict")).to_contain_text("shipping")
        go(page, "Improve")
        button(page, "Find probably wrong labels").click()
        expect(queue_of(page)).to_contain_text(MISLABELLED)
        page.keyboard.press("1")
        expect(card(page, "Retrain")).to_contain_text("1 labelled text")
        button(page, "Retrain").click()
        button(card(page, "Version 2 beside version 1"), "Promote version 2").click()
        expect(page.get_by_text("Version 2 now answers")).to_be_visible()
        go(page, "Use")
        expect(card(page, "Label a spreadsheet")).to_be_visible()
        downloaded(page, lambda: choose_file(page, "new.csv", b"text\nlate box\n"))
        page.close()
        assert one.said("/models/both") > 0 < other.said("/models/both")
