"""The round trip through a spreadsheet."""

import csv
import json

import pytest

import textcat
from tests.cli.test_commands import run

pytestmark = pytest.mark.slow


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_from_names_to_a_measured_and_distilled_model(support, encoder, tmp_path):
    truth = dict(zip(support.texts, support.labels, strict=True))
    write(tmp_path / "pool.csv", [{"channel": "mail", "message": text} for text in truth])
    (tmp_path / "labels.txt").write_text("\n".join(sorted(set(support.labels))))

    def textcat_(line, **more):
        return run(*line.split(), folder=tmp_path, **more)

    def train(more):
        start = f"--descriptions labels.txt --unlabelled pool.csv --encoder {encoder} -o model"
        return textcat_(f"train {more} {start}")

    def label(name):
        rows = rows_of(tmp_path / name)
        assert not any(row["label"] for row in rows)
        write(tmp_path / name, [row | {"label": truth[row["text"]]} for row in rows[1:]] + rows[:1])
        return [int(row["pool_row"]) - 2 for row in rows]

    assert "Kept their embeddings" in train("").stderr
    model = textcat.load(tmp_path / "model")
    assert "Kept" not in textcat_("suggest pool.csv --model model -n 30 -o one.csv").stderr
    assert label("one.csv") == textcat.suggest(support, 30, model=model)
    again = textcat_("suggest pool.csv -o one.csv", succeeds=False)
    assert "may hold your labels" in again.stderr
    assert "no accuracy to report" in train("one.csv").stderr

    textcat_("suggest pool.csv --random -n 61 --exclude one.csv -o two.csv")
    assert "Skipped two.csv" in train("one.csv two.csv").stderr
    label("two.csv")
    assert "100 labelled texts now change the guess" in train("one.csv two.csv --distil").stdout
    model = textcat.load(tmp_path / "model")
    assert (model.report.measured_on.rows, model.text_columns) == (60, ["message"])
    assert "hard cases" in textcat_("evaluate model one.csv").stderr


def test_discovered_topics_become_descriptions(support_file, tmp_path):
    found = run("discover", support_file, "-n", "5", "--json", "-o", tmp_path / "topics.csv")
    topics = json.loads(found.stdout)["topics"]
    assert sorted(row for topic in topics for row in topic["rows"]) == list(range(2, 722))
    first, second, *rest = rows_of(tmp_path / "topics.csv")
    write(tmp_path / "topics.csv", [first | {"label": "A"}, second | {"label": "B"}, *rest])
    run("train", "--descriptions", tmp_path / "topics.csv", "-o", tmp_path / "model")
    terms = [" ".join(topic["terms"]) for topic in topics[:2]]
    assert textcat.load(tmp_path / "model").predict(terms) == ["A", "B"]


def test_suggestions_go_from_a_pipe_to_a_pipe_as_text():
    sheet = run("suggest", "-", stdin="=cmd() is late\nwrong fee again\n").stdout
    assert {row["text"] for row in csv.DictReader(sheet.splitlines())} == {
        "'=cmd() is late",
        "wrong fee again",
    }
