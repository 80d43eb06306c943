"""The installed command, as real processes. Each takes a second, so there are few."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import textcat
from tests.readers.savers import workbook, zipped
from textcat.cli.app import app

COMMAND = Path(sys.executable).with_name("textcat")


def run(*arguments, stdin="", succeeds=True, folder=None):
    result = subprocess.run(
        [COMMAND, *arguments], input=stdin, capture_output=True, encoding="utf-8", cwd=folder
    )
    assert (result.returncode == 0) == succeeds, result.stderr
    return result


@pytest.fixture(scope="module")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "support.textcat"
    model.save(path)
    return path


def test_train_writes_the_file_that_python_would_and_says_how_good_it_is(support_file, tmp_path):
    flags = "--method logistic --l2-penalty 0.1 --no-subwords --label-map feedback= --min_df 2"
    flags += " --stop-words the,my --stem english"
    result = run("train", support_file, "-o", tmp_path / "by-command", *flags.split())
    options = {"method": "logistic", "l2_penalty": 0.1, "subwords": False, "min_df": 2}
    options |= {"stop_words": ["the", "my"], "stem": "english"}
    model = textcat.train(textcat.read(support_file), label_map={"feedback": None}, **options)
    model.save(tmp_path / "by-python")
    assert (tmp_path / "by-command").read_bytes() == (tmp_path / "by-python").read_bytes()
    assert f"Accuracy {model.report.accuracy:.1%}" in result.stdout
    assert "Read 720 texts" in result.stderr


def test_warnings_stay_out_of_the_json(tmp_path):
    rows = "text,label\n" + "refund my invoice,billing\n" * 9 + "parcel is late,shipping\n"
    result = run("train", "-", "-o", tmp_path / "model", "--json", stdin=rows)
    assert json.loads(result.stdout)["labels"] == ["billing", "shipping"]
    assert re.search("^Warning: .*could not be checked", result.stderr, re.MULTILINE)


def test_classify_answers_each_line_of_standard_input(model, model_path):
    lines = ["my\u2028password", "", "where is my parcel"]
    result = run("classify", model_path, "--json", "--explain", stdin="\n".join(lines))
    expected = [prediction.to_dict() for prediction in model.classify_many(lines, explain=True)]
    assert list(map(json.loads, result.stdout.splitlines())) == expected


def test_classify_prints_a_line_for_each_argument(model, model_path):
    first, second = run("classify", model_path, "my password", "zzqx").stdout.splitlines()
    assert first == f"account_access\t{model.classify('my password').confidence:.3f}"
    assert second.startswith("(abstained: no_known_terms)")


def test_evaluate_prints_the_report(model, model_path, support_file):
    result = run("evaluate", model_path, support_file, "--json")
    expected = textcat.evaluate(model, textcat.read(support_file))
    assert json.loads(result.stdout) == expected.to_dict()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train one-label.csv -o new", "Two labels are needed"),
        ("train one-label.csv -o new --tf lgo", "Did you mean 'log'"),
        ("train one-label.csv -o new --target-precision 95", "Write 95% as 0.95"),
        ("train one-label.csv -o new --target-precision 0,9", "written as in 0.95"),
        ("train one-label.csv -o new --label topic", "topic"),
        ("train one-label.csv -o one-label.csv", "also an input"),
        ("classify cut.textcat refund", "cut short"),
        ("evaluate whole.textcat empty.csv", "empty.csv"),
    ],
)
def test_a_mistake_ends_in_one_message_and_writes_nothing(model_path, tmp_path, command, message):
    files = {
        "one-label.csv": b"text,label\nrefund me,billing\nmy invoice,billing\nthe fee,billing\n",
        "empty.csv": b"",
        "whole.textcat": model_path.read_bytes(),
        "cut.textcat": model_path.read_bytes()[:9000],
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    result = run(*command.split(), succeeds=False, folder=tmp_path)
    assert re.match(f"Error: .*{message}", result.stderr.splitlines()[-1])
    assert "Traceback" not in result.stderr
    assert result.stdout == ""
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_banking77_reaches_89_percent(shared, tmp_path):
    run("train", shared / "files" / "banking77_train.csv", "-o", tmp_path / "bank")
    result = run("evaluate", tmp_path / "bank", shared / "files" / "banking77_test.csv")
    assert float(re.search(r"Accuracy ([\d.]+)%", result.stdout)[1]) >= 89


def test_a_sheet_is_evaluated_and_scored(model_path, tmp_path):
    rows = [("text", "label"), ("refund my invoice", "billing"), (None, None), ("hello", "billing")]
    (tmp_path / "book").write_bytes(workbook({"Old": [*rows, *rows[1:]], "New": rows}))
    (tmp_path / "lines.zip").write_bytes(zipped({"texts.txt": "well, hello\nrefund, please\n"}))
    evaluated = run("evaluate", model_path, "book", "--sheet", "new", folder=tmp_path)
    assert "Read 2 texts" in evaluated.stderr
    for arguments, texts in [
        (["book", "--sheet", "New"], ["refund my invoice", "", "hello"]),
        (["lines.zip"], ["well, hello", "refund, please"]),
    ]:
        scored = run("classify", model_path, "--json", "--input", *arguments, folder=tmp_path)
        assert [json.loads(line)["text"] for line in scored.stdout.splitlines()] == texts


def test_an_encoding_is_named_for_every_file(model_path, tmp_path):
    rows = "".join(f"refund {n} €,coût €\nparcel {n} late,envoi\n" for n in range(10))
    # EBCDIC is never detected, so each file is read only if the setting reaches it.
    for name, word in [("rows", "parcel"), ("checks", "box"), ("fixes", "packet")]:
        content = f"text,label\n{rows}".replace("parcel", word)
        (tmp_path / name).write_bytes(content.encode("cp1140"))

    def named(*arguments):
        return run(*arguments, "--encoding", "cp1140", "--json", folder=tmp_path).stdout

    trained = named("train", "rows", "-o", "m", "--validation", "checks", "--corrections", "fixes")
    assert json.loads(trained)["labels"] == ["coût €", "envoi"]
    named("evaluate", "m", "rows")
    named("audit", "rows")
    named("compare", "rows", "--method", "knn")
    scored = named("classify", model_path, "--input", "rows")
    assert json.loads(scored.splitlines()[0])["text"] == "refund 0 €"
    refused = run("audit", "rows", "--encoding", "klingon", succeeds=False, folder=tmp_path)
    assert "no encoding called 'klingon'" in refused.stderr


def test_help_leads_with_the_common_flags_and_has_the_rest():
    short, whole = (CliRunner().invoke(app, ["train", f]).stdout for f in ("--help", "--help-all"))
    assert "--target-precision" in short
    assert "--l2-penalty" not in short
    assert "--l2-penalty" in whole


def test_columns_of_a_labelled_file_are_refused_without_one(tmp_path):
    flags = "--descriptions", "labels.txt", "--unlabelled", "pool.csv", "--fields", "price"
    result = CliRunner().invoke(app, ["train", *flags, "-o", str(tmp_path / "model")])
    assert result.exit_code == 2
    assert "columns of a labelled FILE" in result.stderr
