"""A real browser before a real server. Any script error or outside request fails the test."""

import os
import re
import shutil

import pytest

pytest.importorskip("playwright", reason="needs Playwright: run `make dev`")

from playwright.sync_api import expect, sync_playwright

from tests.console.pages import MISLABELLED
from tests.service.harness import SAMPLE, Server

# A step may wait for a training, on cores that other tests share.
PATIENCE_MILLISECONDS = 120_000
expect.set_options(timeout=PATIENCE_MILLISECONDS)


@pytest.fixture(scope="package")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("needs Chromium: put `chromium` on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    """Shared by the tests, each of which names its own models."""
    with Server(tmp_path_factory.mktemp("console")) as running:
        yield running


@pytest.fixture(scope="package")
def sample_model(server):
    """The name of a model of the sample, for tests that do not change it."""
    assert server.upload("sample", SAMPLE.read_bytes()).status_code == 201
    return "sample"


@pytest.fixture
def visit(browser):
    """`visit(server, "#/train")` gives a page. Other arguments go to the browser's context."""
    contexts, faults = [], []

    def open_page(server, address="", **settings):
        origin = str(server.http.base_url).rstrip("/")
        contexts.append(browser.new_context(**settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: _is_fault(message) and faults.append(message.text))
        page.on("request", lambda sent: origin + "/" in sent.url or faults.append(sent.url))
        page.goto(f"{origin}/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def _is_fault(message):
    # The browser also logs each refusal by the server, which the console has to handle.
    return message.type == "error" and not message.text.startswith("Failed to load resource")


@pytest.fixture
def own_model(server, request):
    """The name of a model of the sample that one test may change. Its last label is wrong."""
    name = re.sub(r"\W", "", request.node.name)[:60]
    content = SAMPLE.read_bytes() + f"{MISLABELLED},feedback\n".encode()
    assert server.upload(name, content).status_code == 201
    return name
