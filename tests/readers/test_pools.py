"""Files of unlabelled texts, of descriptions, and sheets that come back labelled."""

import pytest

import textcat
from tests.readers.savers import workbook
from textcat.readers.descriptions import read_descriptions
from textcat.readers.source import InputFile

TEXTS = ["Hello, my parcel is late", "I was charged twice, sadly", "cannot log in at all"]
MEANT = {"other": None, "billing": "charges, invoices", "no": "a refusal"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pool.txt", "\n".join(TEXTS)),
        ("pool.txt", "\r\n\r\n".join(TEXTS)),
        ("pool.csv", "text\n" + "\n".join(TEXTS)),
        ("pool.csv", "label;message\n" + "".join(f"x;{text}\n" for text in TEXTS)),
        ("pool.jsonl", "".join(f'{{"n": 1, "data": {{"body": "{t}"}}}}\n' for t in TEXTS)),
    ],
)
def test_texts_are_read_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    pool = textcat.read(tmp_path / name, label=False)
    assert (pool.texts, pool.labels) == (TEXTS, [None] * 3)
    assert "3 unlabelled texts" in str(pool)
    with pytest.raises(textcat.DataError, match="Pass them as unlabelled"):
        textcat.train(pool)


def test_a_pool_keeps_ids_and_rows_and_says_what_it_skipped(tmp_path):
    (tmp_path / "pool.csv").write_text(
        "id,subject,body\nT1,Late,no parcel\nT2,,\nT3,Fee,too high\n"
    )
    pool = textcat.read(tmp_path / "pool.csv", label=False)
    assert pool.texts == ["Late\nno parcel", "Fee\ntoo high"]
    assert (pool.ids, pool.rows) == (["T1", "T3"], [2, 4])
    assert pool.warnings == ["Skipped 1 row with no text: row 3."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.txt", "other\nbilling: charges, invoices\n\nno:  a refusal\n"),
        ("l.txt", "\ufeffother:\r\nbilling\tcharges, invoices\r\nno: a refusal"),
        ("l.txt", "Labels:\nother\nbilling: charges,\n  invoices\nno:\n  a refusal"),
        ("l.md", "# Labels\n- other\n- billing: charges, invoices\n3. no: a refusal"),
        ("l.txt", 'label,description\nother,\nbilling,"charges, invoices"\nno,a refusal'),
        ("l.csv", "label,description\nother,\nbilling,charges, invoices\nno,a refusal\n,unnamed"),
        ("l.csv", "Meaning;Category name\n;other\ncharges, invoices;billing\na refusal;no"),
        ("l.json", '{"other": null, "billing": "charges, invoices", "no": "a refusal"}'),
        ("l.yaml", "other:\nbilling: charges, invoices\nno: a refusal"),
        (
            "l.json",
            '[{"name": "other"}, {"name": "billing", "description": "charges, invoices"},'
            '{"name": "no", "description": "a refusal"}]',
        ),
        ("l.xlsx", [["Label", "Description"], *([k, v] for k, v in MEANT.items())]),
    ],
)
def test_descriptions_are_read_as_people_write_them(tmp_path, name, content):
    is_text = isinstance(content, str)
    (tmp_path / name).write_bytes(content.encode() if is_text else workbook({"Sheet": content}))
    assert read_descriptions(InputFile(tmp_path / name)) == MEANT


@pytest.mark.parametrize(
    "line", ["{}: {}", "{}:{}", "{} - {}", "{}, {}", "{} = {}", "- **{}**: {}", "{}\t{}"]
)
@pytest.mark.parametrize("top", ["", "Label: Description\n"])
def test_a_description_may_have_any_words(tmp_path, line, top):
    meant = {"billing": "charges, name, invoice description", "shipping": "parcels, tag"}
    top = top and line.format("Label", "Description") + "\n"
    (tmp_path / "l.txt").write_text(top + "\n".join(map(line.format, meant, meant.values())))
    assert read_descriptions(InputFile(tmp_path / "l.txt")) == meant


def test_paths_and_counts_are_no_descriptions(tmp_path):
    paths = ["IT - mail", "IT - phone", "HR - pay"]
    (tmp_path / "l.txt").write_text("\n".join(paths))
    (tmp_path / "l.csv").write_text("label,count\n" + "".join(f"{path},30\n" for path in paths))
    for name in "l.txt", "l.csv":
        assert read_descriptions(InputFile(tmp_path / name)) == dict.fromkeys(paths)


@pytest.mark.parametrize("name", ["l.txt", "l.csv"])
@pytest.mark.parametrize("first", ["billing", "Wrong category", "feedback", "question", "Type"])
def test_the_first_of_some_names_is_no_header(tmp_path, name, first):
    (tmp_path / name).write_text(f"{first}\nshipping\nlost card\n")
    assert list(read_descriptions(InputFile(tmp_path / name))) == [first, "shipping", "lost card"]


def test_a_table_without_a_header_is_read_whole_or_refused(tmp_path):
    (file := tmp_path / "l.csv").write_text("billing,what we charged for\nshipping,where it is now")
    assert list(read_descriptions(InputFile(file))) == ["billing", "shipping"]
    file.write_text("other\nbilling,charges\nshipping,parcels\nlogin,passwords\n")
    with pytest.raises(textcat.DataError, match="needs the header"):
        read_descriptions(InputFile(file))


def test_a_sheet_is_read_by_its_labels_and_never_by_its_guesses(tmp_path):
    rows = [f"{n},text {'x' * n},,guess {n % 3},suggested" for n in range(40)]
    rows += ["50,late box,shipping,billing,suggested", "51,big fee,billing,billing,random"]
    header = "pool_row,text,label,predicted_label,drawn"
    (tmp_path / "round.csv").write_text("\n".join([header, *rows]))
    corpus = textcat.read(tmp_path / "round.csv")
    assert (corpus.labels, corpus.suggested) == (["shipping", "billing"], [True, False])
    assert not corpus.possible_fields
    (tmp_path / "round.csv").write_text(
        "Text,Predicted label,Drawn\nthe box is late again,shipping,Suggested"
    )
    with pytest.raises(textcat.DataError, match="Fill in its column 'label'"):
        textcat.read(tmp_path / "round.csv")
