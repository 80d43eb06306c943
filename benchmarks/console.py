"""How long each step of the console keeps a person waiting, on many labels and on long texts."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.corpora import load
from benchmarks.tables import print_table
from benchmarks.timing import timed
from tests.console.pages import as_csv, button, card
from tests.service.harness import PATIENCE, Server

CORPORA = "banking77", "imdb"


def console(screenshots: Path | None) -> None:
    seconds: dict[str, list[str]] = {}
    with TemporaryDirectory() as folder, Server(Path(folder)) as server, sync_playwright() as tool:
        browser = tool.chromium.launch(executable_path=shutil.which("chromium"))
        for name in CORPORA:
            page = browser.new_page(base_url=str(server.http.base_url))
            page.set_default_timeout(1000 * PATIENCE)
            steps = _steps(page, name, Path(folder))
            next(steps)
            while (step := timed(steps.__next__))[0]:
                seconds.setdefault(step[0], []).append(f"{step[1]:.1f}")
                if screenshots:
                    page.screenshot(path=screenshots / f"{name} {step[0]}.png", full_page=True)
    print_table("Waiting", ["Step", *CORPORA], ([step, *times] for step, times in seconds.items()))


def _steps(page: Page, name: str, folder: Path) -> Iterator[str]:
    """Gives each step's name once it is done, and "" before the first and after the last."""
    train, test = load(name, "train"), load(name, "test")
    labelled, unlabelled = folder / f"{name}.csv", folder / "new.csv"
    labelled.write_bytes(as_csv(("text", "label"), *zip(train.texts, train.labels, strict=True)))
    unlabelled.write_bytes(as_csv(["text"], *zip(test.texts)))
    file, queue = page.locator("input[type=file]"), page.get_by_role("group", name="Review queue")
    page.goto("/#/train")
    yield ""
    file.set_input_files(labelled)
    card(page, "Labels").wait_for()
    yield "Preview the training split"
    button(page, "Train").click()
    page.locator("textarea").fill(test.texts[0])
    page.locator(".verdict").wait_for()
    yield "Train"
    page.locator("textarea").fill(test.texts[1])
    page.locator(".passage", has_text=test.texts[1][-30:]).wait_for()
    yield "Try a text"
    page.get_by_role("link", name="Judge").click()
    card(page, "Recent traffic").wait_for()
    yield "Open Judge"
    page.get_by_role("button", name=re.compile("taken for")).first.click()
    page.locator("dialog li").first.wait_for()
    yield "Read a cell's texts"
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Improve").click()
    button(page, "Find probably wrong labels").click()
    queue.wait_for()
    yield "Find wrong labels"
    page.keyboard.press("1")
    queue.get_by_text("1 answer saved").wait_for()
    yield "Correct one"
    file.set_input_files(unlabelled)
    queue.get_by_text("0 answers saved").wait_for()
    yield "Find the test split's least certain"
    button(page, "Retrain").click()
    card(page, "Version 2 beside version 1").wait_for()
    yield "Retrain and compare"
    page.get_by_role("link", name="Use").click()
    card(page, "Label a spreadsheet").wait_for()
    with page.expect_download():
        file.set_input_files(unlabelled)
    yield "Label the test split"
    yield ""
