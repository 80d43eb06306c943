"""The console behind a balancer that sends each request to the other of two replicas."""

from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.console.pages import MISLABELLED, button, card, choose_file, downloaded, go, queue_of
from tests.service import backends
from tests.service.harness import SAMPLE, Server


@contextmanager
def balancer(*ports):
    turns = cycle(ports)

    class Forwarder(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection("127.0.0.1", next(turns))) as replica:
                replica.request(self.command, self.path, body, dict(self.headers))
                reply = replica.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.read())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(not backends.ARE_RUNNING, reason="needs PostgreSQL and S3: see backends.py")
def test_the_main_path_holds_when_requests_alternate(browser, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("replica") for _ in range(2)]
    settings = backends.fresh_settings() | {"log_level": "debug"}
    with (
        Server(folders[0], **settings) as one,
        Server(folders[1], **settings) as other,
        balancer(one.port, other.port) as url,
    ):
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.goto(f"{url}/#/train")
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
        for replica in (one, other):
            assert any(line.get("route", "").startswith("/models/{name}") for line in replica.log())
