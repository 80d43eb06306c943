"""What the console's tests type, drop and look for."""

import csv
import io
from decimal import ROUND_HALF_UP, Decimal

MARKUP = '<img src=x onerror="document.title=1">'
MISLABELLED = "the tracking says my parcel was delivered but the courier never came"


def percent(share, digits=1):
    """As a browser shows it: a half goes up, where Python's goes to the even digit."""
    return f"{Decimal(100 * share).quantize(Decimal(10) ** -digits, ROUND_HALF_UP)}%"


def as_csv(*rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return content.getvalue().encode()


def choose_file(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def drop_file(page, name, text):
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def rows(page, table):
    found = page.get_by_role("table", name=table, exact=True).locator("tbody tr")
    found.first.wait_for()
    return found.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def downloaded(page, act):
    with page.expect_download() as started:
        act()
    return started.value.suggested_filename, started.value.path()


def go(page, link):
    page.get_by_role("link", name=link, exact=True).click()


def queue_of(page):
    return page.get_by_role("group", name="Review queue")


def stored(server, name, **query):
    return {text: label for text, label, _ in server.examples(name, **query).values()}


def held(page, route):
    """Keep back the page's requests to a route, until the function that it returns is called."""
    waiting = []
    page.route(route, lambda request: waiting.append(request))

    def release():
        while not waiting:
            page.wait_for_timeout(20)
        page.unroute(route)

    return release
