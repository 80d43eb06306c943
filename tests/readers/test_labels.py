import pytest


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
