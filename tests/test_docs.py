"""The manual against the code: its examples run, and its tables are current."""

import ast
import dataclasses
import re
import shutil
from pathlib import Path

import pytest

import textcat
from scripts import reference_tables

ROOT = Path(__file__).parent.parent
PAGES = "encoders", "guide", "lifecycle", "methods", "model-file", "options"


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_python_examples_run_and_give_what_they_show(page, tmp_path, monkeypatch, request):
    """A page's examples run in order. An expression followed by `# => value` must equal it."""
    if "encoders" in page:
        request.getfixturevalue("encoder")
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    names = {}
    for example in examples:
        for statement in ast.parse(example).body:
            code = ast.unparse(statement)
            if shown := example.splitlines()[statement.end_lineno - 1].partition("# => ")[2]:
                assert eval(code, names) == ast.literal_eval(shown), code
            else:
                exec(code, names)


def test_generated_tables_are_current():
    for page, content in reference_tables.pages().items():
        assert page.read_text("utf-8") == content, "run: python scripts/reference_tables.py"


@pytest.mark.parametrize("result", [textcat.Prediction, textcat.Report])
def test_the_guide_describes_every_field(result):
    guide = (ROOT / "docs" / "guide.md").read_text("utf-8")
    described = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*?\|", guide, re.MULTILINE)))
    assert {field.name for field in dataclasses.fields(result)} <= set(described)
