import csv
import json

import pytest
from python_calamine import CalamineWorkbook

import textcat
from tests.cli.test_commands import run

HOSTILE = "=1+1 refund my money, I want a refund \x1b[2J"


@pytest.fixture
def tickets(support_file, tmp_path):
    """The sample, then one text in rows 722 to 724."""
    path = tmp_path / "tickets.csv"
    added = "".join(f'"{HOSTILE}",{label}\n' for label in ("refund", "refund", "account_access"))
    path.write_text(support_file.read_text("utf-8") + added, "utf-8")
    return path


def test_findings_are_summed_up_and_written_with_their_row_numbers(tickets, tmp_path):
    printed = run("audit", tickets, "--output", tmp_path / "findings.csv").stdout
    assert "Texts under more than one label: 1\n" in printed
    assert f"722, 723, 724  refund | account_access  {HOSTILE[:-4]}\\x1b[2J\n" in printed
    assert "\x1b" not in printed
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["text"] == f"'{HOSTILE}"]
    assert [(row["finding"], row["row"], row["label"], row["other_label"]) for row in rows] == [
        ("suspect", "724", "account_access", "refund"),
        ("conflict", "722", "refund", ""),
        ("conflict", "723", "refund", ""),
        ("conflict", "724", "account_access", ""),
        ("duplicate", "722", "refund", ""),
        ("duplicate", "723", "refund", ""),
    ]


def test_json_and_xlsx_hold_what_python_finds(tickets, tmp_path):
    result = run("audit", tickets, "--json", "--method", "rocchio", "-o", tmp_path / "a.xlsx")
    audit = textcat.audit(textcat.read(tickets), method="rocchio")
    assert json.loads(result.stdout) == audit.to_dict()
    rows = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0).to_python()
    assert [row[2] for row in rows if row[0] == "suspect"] == [s.row for s in audit.suspects]
    assert [row[4:6] for row in rows if row[0] == "confused"] == [p.labels for p in audit.confused]


@pytest.mark.parametrize(
    ("output", "message"), [("a.pdf", ".csv, .tsv, .xlsx"), ("tickets.csv", "also an input")]
)
def test_a_bad_output_is_refused_before_the_work(tickets, output, message):
    result = run("audit", tickets, "-o", output, succeeds=False, folder=tickets.parent)
    assert result.stderr.startswith("Error: ")
    assert message in result.stderr
