import pytest

import textcat


def test_labels_stay_the_strings_they_were(read_file):
    labels = ["NA", "None", "null", "007", "7", "1.10", "1.1"]
    assert read_file("text,label\n" + "".join(f"t,{label}\n" for label in labels)).labels == labels


def test_only_outer_spaces_are_dropped(read_file):
    corpus = read_file("text,label\nt,Billing\nt,billing \nt, billing\n")
    assert corpus.labels == ["Billing", "billing", "billing"]


def test_one_list_makes_the_corpus_multi_label(read_file):
    corpus = read_file(
        '{"text": "t", "labels": ["a", " b", "a", 3]}\n'
        '{"text": "t", "labels": []}\n'
        '{"text": "t", "labels": "c"}\n'
    )
    assert corpus.labels == [["a", "b", "3"], [], ["c"]]


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nt,\"['a', 'b']\"\nt,['b']\n",
        'text,label\nt,"[""a"", ""b""]"\nt,"[""b""]"\n',
        "text,tags\nt,a; b\nt,b\n",
        'text,labels\nt,"a,b"\nt,b\n',
    ],
)
def test_a_cell_may_spell_a_list(read_file, content):
    assert read_file(content).labels == [["a", "b"], ["b"]]


def test_a_single_label_may_hold_punctuation(read_file):
    corpus = read_file('text,label\nt,"Books, Music"\nt,[urgent]\n')
    assert corpus.labels == ["Books, Music", "[urgent]"]


def test_several_columns_give_their_values(read_file):
    corpus = read_file("text,first,second\nt,a,b\nt,b,\n", label=["first", "second"])
    assert corpus.labels == [["a", "b"], ["b"]]


def test_yes_or_no_columns_give_their_names(read_file):
    corpus = read_file("text,rude,spam\nt,1,1\nt,0,1\nt,0,0\n", label=["rude", "spam"])
    assert corpus.labels == [["rude", "spam"], ["spam"], []]


@pytest.mark.parametrize(
    "cells",
    [
        ["['a' 'b']", "['b']", "['a']"],
        ["[np.str_('a'), np.str_('b')]", "[np.str_('b')]", "[np.str_('a')]"],
        ["('a', 'b')", "('b',)", "('a',)"],
        ["{a,b}", "{b}", "{a}"],
        ["[a, b]", "[b]", "[a]"],
        ["<a><b>", "<b>", "<a>"],
        ["a;b", "b", "a"],
        ["a, b", "b", "a"],
        ["a\nb", "b", "a"],
    ],
)
@pytest.mark.parametrize("name", ["label", "area"])
def test_a_list_is_known_by_its_content(read_file, name, cells):
    rows = "".join(f'my parcel is rather late,"{cell}"\n' for cell in cells * 2)
    assert read_file(f"text,{name}\n{rows}").labels == [["a", "b"], ["b"], ["a"]] * 2


def test_tags_may_be_parted_by_spaces(read_file):
    assert read_file("text,tags\nt,a b\nt,b\nt,a\n").labels == [["a", "b"], ["b"], ["a"]]
    assert read_file("text,labels\nt,very good\nt,good\n").labels == ["very good", "good"]


def test_a_path_is_one_label(read_file):
    labels = ["IT|Printer", "IT|Mail", "IT", "HR|Pay"]
    corpus = read_file("text,category\n" + "".join(f"t,{label}\n" for label in labels))
    assert corpus.labels == labels
    assert "If they are lists" in corpus.warnings[0]


def test_repeated_label_columns_are_one_list(read_file):
    assert read_file("Summary,Labels,Labels\nlate,a,b\nlost,b,\n").labels == [["a", "b"], ["b"]]


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("x", "")])
def test_yes_or_no_columns_are_found_by_content(read_file, yes, no):
    rows = "7,rude spam here,Y,Y,N\n8,only some spam,N,Y,N\n9,nothing wrong here,N,N,Y\n"
    rows = rows.replace("Y", yes).replace("N", no) + f"10,all is well,{no},{no},{no}\n"
    corpus = read_file("id,comment_text,rude,spam,wrong type\n" + rows)
    assert corpus.labels == [["rude", "spam"], ["spam"], ["wrong type"], []]
    assert "'rude', 'spam' and 'wrong type'" in corpus.warnings[0]


def test_one_hot_columns_give_one_label_and_a_blank_row_none(read_file):
    corpus = read_file("text,a,b,c\nt,1,0,0\nt,0,1,0\nt,,,\nt,0,0,1\n")
    assert (corpus.labels, corpus.rows) == (["a", "b", "c"], [2, 3, 5])


def test_a_few_flags_do_not_displace_a_label(read_file):
    rows = "t,billing,1,0\nt,billing,0,1\nt,shipping,1,1\nt,shipping,0,0\n"
    assert read_file("text,queue,vip,open\n" + rows).label_columns == ["queue"]
    with pytest.raises(textcat.DataError, match="'area', 'vip' or 'open'"):
        read_file("text,area,vip,open\n" + rows)
