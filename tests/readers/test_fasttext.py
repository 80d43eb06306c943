import pytest


def test_labels_stand_anywhere_on_the_line(read_file):
    corpus = read_file("__label__a late,\tparcel __label__b\r\n\nrefund __label__c me\nno label")
    assert corpus.texts == ["late,\tparcel", "refund me"]
    assert corpus.labels == [["a", "b"], ["c"]]
    assert corpus.warnings == ["Skipped 1 row with no label: row 4."]


def test_only_ascii_parts_tokens_and_only_a_newline_ends_a_line(read_file):
    corpus = read_file('__label__a\xa0b "x\u2028y\rz\x85w\n__label__c\0v x__label__d\n')
    assert corpus.texts == ['"x\u2028y\rz\x85w', "v x__label__d"]
    assert corpus.labels == ["a\xa0b", "c"]


def test_a_label_is_never_split(read_file):
    assert read_file("__label__a t\n__label__b t\n__label__a|b t\n").labels == ["a", "b", "a|b"]


@pytest.mark.parametrize("form", ["label\ttext\n{}\t{}\n{}\t{}\n", "{},{}\n{},{}\n"])
def test_a_table_may_have_labels_with_the_prefix(read_file, form):
    content = form.format("__label__a", "my parcel is very late", "__label__b", "refund me at once")
    assert read_file(content).labels == ["__label__a", "__label__b"]
