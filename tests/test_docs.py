"""The manual against the code: its Python examples run, its links lead on, its tables are current.

tests/docs/ has the shell examples, and says how to mark a block that cannot run as it stands.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest

import textcat
from scripts import reference_tables
from tests.docs.needs import staged
from tests.docs.pages import ONLY_SHOWN, PAGES, ROOT, RUN, Page, examples


@pytest.mark.parametrize("example", examples("python"), ids=str)
def test_a_python_example_runs_and_gives_what_it_shows(example, request, monkeypatch):
    with staged(example.needs, request) as stage:
        monkeypatch.chdir(stage.folder)
        program = "\n".join(map(with_assertions, example.sources(stage.ports)))
        if stage.python == sys.executable:
            exec(program, {"__name__": "example"})
        else:
            subprocess.run([stage.python, "-c", program], check=True)


def with_assertions(source):
    """An expression followed by `# => value` must equal it."""
    statements = []
    for statement in ast.parse(source).body:
        code = ast.unparse(statement)
        shown = source.splitlines()[statement.end_lineno - 1].partition("# => ")[2]
        check = f"assert (_ := ({code})) == ({shown}), ({code!r}, _)"
        statements.append(check if shown else code)
    return "\n".join(statements)


def test_every_block_names_its_language():
    """A block with none, or with `bash` for `sh`, would never be run."""
    unknown = [
        f"{page}:{block.line}"
        for page in PAGES
        for block in page.blocks()
        if block.language not in RUN | ONLY_SHOWN
    ]
    assert unknown == []


def test_every_relative_link_and_anchor_resolves():
    broken = [f"{page}: {link}" for page in PAGES for link in page.links() if is_broken(link, page)]
    assert broken == []


def is_broken(link, page):
    parts = urlsplit(link)
    if parts.scheme:
        return False
    target = page.path.parent / unquote(parts.path) if parts.path else page.path
    if not target.exists():
        return True
    return bool(parts.fragment) and unquote(parts.fragment) not in Page(target).anchors()


def test_the_readme_lists_every_page():
    pages = {str(page) for page in PAGES if page.path.parent.name == "docs"}
    assert pages - set(Page(ROOT / "README.md").links()) == set()


def test_generated_tables_are_current():
    for page, content in reference_tables.pages().items():
        assert page.read_text("utf-8") == content, "run: python scripts/reference_tables.py"


@pytest.mark.parametrize("result", [textcat.Prediction, textcat.Report])
def test_the_guide_describes_every_field(result):
    guide = (ROOT / "docs" / "guide.md").read_text("utf-8")
    described = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*?\|", guide, re.MULTILINE)))
    assert {field.name for field in dataclasses.fields(result)} <= set(described)


def public_functions():
    for module in map(importlib.import_module, ["textcat", "textcat.dask", "textcat.sklearn"]):
        for name in module.__all__:
            value = getattr(module, name)
            members = vars(value).items() if inspect.isclass(value) else [(name, value)]
            public = (inspect.unwrap(member) for key, member in members if key[0] != "_")
            yield from filter(inspect.isfunction, public)


@pytest.mark.parametrize(
    "function", list(public_functions()), ids=lambda function: function.__qualname__
)
def test_help_describes_every_argument(function):
    described = re.findall(r"^    \**(\w+): ", inspect.getdoc(function), re.MULTILINE)
    assert set(inspect.signature(function).parameters) - {"self"} <= set(described)
