import json
import re

import pytest

import textcat
from tests.cli.test_commands import run


def test_inspect_shows_the_report_the_options_and_each_labels_terms(model, support, tmp_path):
    model.save(tmp_path / "model")
    printed = run("inspect", tmp_path / "model", "--terms", "3").stdout
    terms = ", ".join(term for term, _ in model.top_terms("refund", 3))
    assert f"Accuracy {model.report.accuracy:.1%}" in printed
    assert re.search(r"^method +svm$", printed, re.MULTILINE)
    assert re.search(f"^refund +{support.labels.count('refund')}  {terms}$", printed, re.MULTILINE)


def test_json_holds_the_same_and_the_whole_report(tagger, tagged, tmp_path):
    tagger.save(tmp_path / "model")
    facts = json.loads(run("inspect", tmp_path / "model", "--json").stdout)
    first = tagger.labels[0]
    assert facts.pop("labels")[0] == {
        "label": first,
        "rows": sum(first in labels for labels in tagged.labels),
        "terms": [{"text": text, "weight": weight} for text, weight in tagger.top_terms(first, 8)],
    }
    assert facts == {
        "multi_label": True,
        "options": tagger.options,
        "diagnostics": tagger.diagnostics,
        "report": tagger.report.to_dict(),
        "warnings": [],
    }


def test_a_model_without_a_report_shows_its_warnings_and_no_control_character(tmp_path):
    with pytest.warns(textcat.TextcatWarning):
        model = textcat.train(["refund", "parcel"], ["bill\x1b[2J", "shipping"], method="rocchio")
    model.save(tmp_path / "model")
    printed = run("inspect", tmp_path / "model").stdout
    assert f"It has no report.\nWarning: {model.warnings[0]}\n" in printed
    assert re.search(r"^bill\\x1b\[2J +1  refund", printed, re.MULTILINE)
    assert "\x1b" not in printed
