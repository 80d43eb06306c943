import pytest

PLAIN = "text,label\nlate parcel,shipping\nrefund me,billing\n"
BODY = PLAIN.partition("\n")[2]

SAME_TABLE = {
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "space after the delimiter": PLAIN.replace(",", ", "),
    "windows line ends": PLAIN.replace("\n", "\r\n"),
    "old mac line ends": PLAIN.replace("\n", "\r"),
    "no final line end": PLAIN.rstrip(),
    "declared delimiter": "sep=^\n" + PLAIN.replace(",", "^"),
    "title": "Tickets, March 2024\n\n" + PLAIN,
    "export details": "# Exported today\nSource:,help desk\n" + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n\n,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in PLAIN.splitlines()),
    "trailing delimiter in the rows only": "text,label\n" + BODY.replace("\n", ",\n"),
    "no header": BODY,
    "names in another case": " TEXT , Label\n" + BODY,
    "unknown names": "v1,v2\n" + BODY,
    "numbered by pandas": "0,1\n" + BODY,
    "row names from R": "text,label\n1,late parcel,shipping\n2,refund me,billing\n",
    "single quotes": "'text','label'\n'late parcel','shipping'\n'refund me','billing'\n",
    "two exports joined": PLAIN.replace("refund", "\ufefftext,label\nrefund"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_the_same_table_reads_the_same(read_file, content):
    corpus = read_file(content)
    assert corpus.texts == ["late parcel", "refund me"]
    assert corpus.labels == ["shipping", "billing"]


def test_rows_are_numbered_as_in_a_spreadsheet(read_file):
    corpus = read_file('sep=,\nTickets\n\ntext,label\n"two\nlines",a\n\none line,b\n')
    assert corpus.texts == ["two\nlines", "one line"]
    assert corpus.rows == corpus.ids == [4, 6]
    assert corpus.warnings == ["Skipped 1 row above the table: row 1."]


def test_skipped_rows_are_counted_and_listed(read_file):
    corpus = read_file("text,label\nkept,a\n ,a\n" + "unlabelled,\n" * 12)
    assert corpus.texts == ["kept"]
    assert corpus.warnings == [
        "Skipped 1 row with no text: row 3.",
        "Skipped 12 rows with no label: rows 4, 5, 6, 7, 8, 9, 10, 11, 12, 13 and 2 more.",
    ]


@pytest.mark.parametrize("text", ["x" * 200_000, 'Dear all, see "this"; or\tthat.\n' * 30_000])
def test_a_huge_cell_is_read_whole(read_file, text):
    quoted = text.replace('"', '""')
    assert read_file(f'text,label\n"{quoted}",a\nshort,b\n').texts == [text, "short"]


def test_commas_in_every_text_do_not_hide_the_tabs(read_file):
    corpus = read_file("ham\tHi, it is me\nspam\tWin, win and win\nham\tFine, thank you\n")
    assert corpus.texts == ["Hi, it is me", "Win, win and win", "Fine, thank you"]


def test_lists_of_labels_do_not_hide_the_tabs(read_file):
    corpus = read_file("text\ttags\n" + "late, very late\ta,b,c\nso, refund me\tb,c,d\n" * 20)
    assert corpus.labels[:2] == [["a", "b", "c"], ["b", "c", "d"]]


def test_backslashes_may_escape_quotes(read_file):
    corpus = read_file('text,label\n"the \\"best\\", they said",a\n"plain",b\n')
    assert corpus.texts == ['the "best", they said', "plain"]


def test_a_stray_quote_swallows_no_rows(read_file):
    corpus = read_file('text,label\n"never closed,a\nplain,b\n"said "no", twice",c\n"x, y",d\n')
    assert corpus.texts == ['"never closed', "plain", 'said "no", twice', "x, y"]
    assert corpus.labels == ["a", "b", "c", "d"]
    assert corpus.warnings == ["Took unbalanced quotes for text in 2 rows: rows 2, 4."]


def test_two_stray_quotes_do_not_merge_tab_separated_rows(read_file):
    corpus = read_file('label\ttext\na\t"so it begins\nb\tplain\nc\ta screen of 15"\n')
    assert corpus.texts == ['"so it begins', "plain", 'a screen of 15"']


@pytest.mark.parametrize(
    "content",
    [
        "label,text\na,plain\na,late, very late\n",
        "label,text,,\na,plain,,\na,late, very late,\n",
        "text,label\nplain,a\nlate, very late,a\n",
    ],
)
def test_a_text_with_unquoted_delimiters_is_joined_up(read_file, content):
    corpus = read_file(content)
    assert corpus.texts == ["plain", "late, very late"]
    assert corpus.labels == ["a", "a"]
    assert "row 3" in corpus.warnings[0]


def test_texts_are_joined_up_without_a_header_too(read_file):
    corpus = read_file("a,the plain one\nb,late, very late\na,no, not this one\n")
    assert corpus.texts == ["the plain one", "late, very late", "no, not this one"]


def test_a_piece_of_text_never_becomes_a_label(read_file):
    corpus = read_file("text,label\nplain,a\nnoted,a,check this\nlate, very late,new\n")
    assert corpus.texts == ["plain", "noted"]
    assert corpus.warnings[0] == "Ignored cells past the last column in 1 row: row 3."
    assert corpus.warnings[1].startswith("Skipped 1 row with more cells than columns")


def test_a_label_that_is_also_a_column_name_makes_no_header(read_file):
    corpus = read_file("I love the new app,feedback\nrefund my invoice,billing\n")
    assert corpus.labels == ["feedback", "billing"]


def test_spaces_after_delimiters_are_no_part_of_texts(read_file):
    corpus = read_file('label, text\na, late parcel\nb,"well, refund me"\n')
    assert corpus.texts == ["late parcel", "well, refund me"]


def test_apostrophes_at_the_edges_of_texts_are_no_quotes(read_file):
    texts = [
        "'cause it broke, I want a refund",
        "plain",
        "these are the kids'",
        "'never again'",
    ] * 8
    assert read_file("text;label\n" + "".join(f"{text};a\n" for text in texts)).texts == texts
