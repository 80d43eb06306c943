"""`classify --input` and the model's own text columns, as real processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import textcat

COMMAND = Path(sys.executable).with_name("textcat")
TICKETS = "text,details,label\nn/a,refund my invoice \x1b[2J\x9b,billing\nn/a,,billing\n"


def run(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([COMMAND, *arguments], input=TICKETS.encode(), timeout=120, **streams)


@pytest.fixture(scope="module")
def model_path(support, tmp_path_factory):
    path = tmp_path_factory.mktemp("scoring") / "details.textcat"
    corpus = textcat.Corpus(support.texts, support.labels, text_columns=["details"])
    textcat.train(corpus).save(path)
    return path


def test_a_scored_file_ends_with_totals(model_path, tmp_path):
    result = run("classify", model_path, "--input", "-", "--output", tmp_path / "a.csv", "--json")
    totals = json.loads(result.stdout)
    assert (totals["rows"], totals["review_share"]) == (2, 0.5)
    assert b"Scored 2 rows by 'details'" in result.stderr
    assert "\x1b[2J\x9b" in (tmp_path / "a.csv").read_text("utf-8")


def test_a_pipe_gets_only_the_rows(model_path):
    result = run("classify", model_path, "--input", "-")
    assert result.stdout.startswith(b'"text","details","label","predicted_label"')
    assert len(result.stdout.splitlines()) == 3
    assert b"1 of 2 rows (50.0%) need review" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_no_control_characters(model_path):
    screen, terminal = os.openpty()
    try:
        assert run("classify", model_path, "--input", "-", stdout=terminal).returncode == 0
        os.write(terminal, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(screen, 4096)
    finally:
        os.close(screen)
        os.close(terminal)
    assert rb'"refund my invoice \u001b[2J\u009b"' in shown


def test_output_needs_input(model_path):
    assert b"--input FILE" in run("classify", model_path, "--output", "a.csv").stderr


def test_evaluate_prefers_the_models_columns(model_path):
    result = run("evaluate", model_path, "-")
    assert result.returncode == 0
    assert b"texts from 'details'" in result.stderr


def test_a_file_given_as_a_text_is_pointed_out(model_path):
    assert b"put --input before it" in run("classify", model_path, __file__).stderr


def test_evaluate_takes_the_column_that_holds_the_models_labels(model_path, tmp_path):
    rows = "my parcel is late,Anna,shipping\nwhat is this fee,Bernd,billing\n" * 15
    (tmp_path / "a.csv").write_text(f"details,Wer,Was\n{rows}")
    assert b"labelled by 'Was'" in run("evaluate", model_path, tmp_path / "a.csv").stderr
