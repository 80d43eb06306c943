"""The page as the command writes it, and its charts as Chromium draws them."""

import json
import shutil
import subprocess
from html.parser import HTMLParser
from importlib import resources
from itertools import combinations
from xml.etree.ElementTree import TreeBuilder

import pytest

import textcat
from tests.cli.test_commands import run
from textcat.evaluation.evaluate import evaluate_rows
from textcat.evaluation.html.page import render_page
from textcat.options.common import Minimums

MARKUP = '</script><img src="x" onerror="document.title=1">'


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in ("meta", "img", "link"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def parse(markup):
    parser = Parser()
    parser.feed(markup)
    return parser.tree.close()


def text(element):
    return " ".join("".join(element.itertext()).split())


def table(page, name):
    rows = page.findall(f".//table[@class='{name}']/tbody/tr")
    return [[text(cell) for cell in row] for row in rows]


def cells(page):
    return [group for group in page.iter("g") if group.get("class", "").startswith("cell")]


def in_browser(path):
    """The document after its scripts have run."""
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [browser, *flags.split(), f"--user-data-dir={path.parent / 'profile'}", path.as_uri()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    return parse(result.stdout)


def with_charts(folder, script):
    charts = (resources.files("textcat.evaluation.html") / "charts.js").read_text("utf-8")
    markup = f'<meta charset="utf-8"><script type="module">{charts}{script}</script>'
    (folder / "a.html").write_text(markup, "utf-8")
    return in_browser(folder / "a.html")


def page_for(model, corpus):
    evaluated = evaluate_rows(model, corpus, None, Minimums())
    return parse(render_page(model, *evaluated, "model", "file"))


@pytest.fixture(scope="module")
def written(model, unseen, tmp_path_factory):
    """The page's path and the report, for rows of which the last is made of markup."""
    folder = tmp_path_factory.mktemp("page")
    model.save(folder / "model")
    rows = [*zip(unseen.texts, unseen.labels, strict=True), (f"refund {MARKUP}", MARKUP)]
    lines = "\n".join(json.dumps({"text": text, "label": label}) for text, label in rows)
    result = run("evaluate", "model", "-", "--html", "a.html", "--json", stdin=lines, folder=folder)
    return folder / "a.html", json.loads(result.stdout)


def test_the_tables_hold_the_reports_figures(written):
    path, report = written
    page = parse(path.read_text("utf-8"))
    assert text(page.find(".//dd")) == f"{report['accuracy']:.1%}"
    assert {row[0]: row[-2] for row in table(page, "labels")} == {
        label: f"{figures['f1']:.1%}" for label, figures in report["per_label"].items()
    }


def test_markup_stays_text_and_nothing_is_loaded(written):
    page = parse(written[0].read_text("utf-8"))
    assert ["181", f"refund {MARKUP}", MARKUP] in [row[:3] for row in table(page, "mistakes")]
    assert not [node for node in page.iter() if node.attrib.keys() & {"src", "href", "style"}]
    policy = page.find(".//meta[@http-equiv='Content-Security-Policy']").get("content")
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


def test_the_charts_are_drawn_under_that_policy(written):
    path, report = written
    page = in_browser(path)
    assert sorted(int(cell.find("text").text) for cell in cells(page)) == sorted(
        rows for guesses in report["confusion"].values() for rows in guesses.values()
    )
    assert len(page.findall(".//*[@id='reliability']//circle")) == len(report["reliability"])
    assert len(page.find(".//polyline").get("points").split()) == len(report["curve"])
    clouds = json.loads(page.find(".//*[@id='maps']").text)[0]["clouds"]
    assert len(page.findall(".//*[@id='map']//circle")) == sum(
        len(cloud["right"] + cloud["wrong"]) for cloud in clouds
    )
    assert page.find(".//img") is None


def test_of_700_labels_the_most_confused_are_drawn_and_can_be_clicked(tmp_path):
    labels = [f"label {number}" for number in range(700)]
    confusion = {label: {label: 10} for label in labels}
    confusion["label 600"] = {"label 600": 3, "label 5": 7}
    report = {"confusion": confusion, "per_label": {label: {"support": 10} for label in labels}}
    page = with_charts(
        tmp_path,
        f"""const onSelect = (cell) => (document.title = JSON.stringify(cell));
        document.body.append(confusionChart({json.dumps(report)}, {{ onSelect }}));
        document.querySelector(".cell.wrong").dispatchEvent(new MouseEvent("click"));""",
    )
    clicked = json.loads(page.find("head/title").text)
    assert clicked == {"label": "label 600", "guess": "label 5", "rows": 7}
    assert [cell.get("role") for cell in cells(page)] == ["button"] * 41
    assert "Only the 40 most confused" in text(page.find(".//figcaption"))


def test_the_names_on_a_crowded_map_do_not_overlap(tmp_path):
    clouds = [
        {"label": f"<img> {n}", "centre": [300 + n * 37 % 400, 5 * n], "right": [], "wrong": []}
        for n in range(77)
    ]
    maps = [{"title": "", "dimensions": 2, "clouds": some} for some in (clouds[:2], clouds)]
    page = with_charts(
        tmp_path,
        f"""document.body.append(mapChart({json.dumps(maps)}));
        document.querySelector("select").selectedIndex = 1;
        document.querySelector("select").dispatchEvent(new Event("change"));""",
    )
    boxes = [
        [float(box.get(name)) for name in ("x", "y", "width", "height")]
        for box in page.findall(".//g/rect")
    ]
    assert 10 < len(boxes) < len(page.findall(".//path")) == 77
    for (x, y, width, height), (x2, y2, width2, height2) in combinations(boxes, 2):
        assert x + width < x2 or x2 + width2 < x or y + height < y2 or y2 + height2 < y
    assert page.find(".//img") is None


def test_the_surest_mistakes_come_first(model, unseen):
    answers = zip(model.classify_many(unseen.texts), unseen.labels, strict=True)
    wrong = [
        (answer.confidence, row, label, answer.label)
        for row, (answer, label) in enumerate(answers)
        if answer.label not in (label, None)
    ]
    shown = table(page_for(model, unseen), "mistakes")
    assert [[row, *rest] for row, _, *rest in shown[:5]] == [
        [str(row), label, guess, f"{confidence:.1%}"]
        for confidence, row, label, guess in sorted(wrong, reverse=True)[:5]
    ]


def test_a_multi_label_mistake_shows_both_lists(tagger, unseen_tagged):
    page = page_for(tagger, unseen_tagged)
    row, _, labels, guesses, _ = table(page, "mistakes")[0]
    assert text(page.find(".//dt")) == "Micro-F1"
    assert labels.split() == unseen_tagged.labels[int(row)]
    assert guesses.split() == tagger.classify(unseen_tagged.texts[int(row)]).labels


def test_a_model_without_probabilities_has_no_curves(support, unseen):
    page = page_for(textcat.train(support, calibrate=False), unseen)
    headings = [text(heading) for heading in page.iter("h2")]
    assert headings == ["Labels", "Map of the labels", "Confusion", "Commonest mix-ups", "Mistakes"]
