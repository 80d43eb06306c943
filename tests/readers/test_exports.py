import json
import re

import pytest

import textcat
from tests.readers.exports import EXPORTS, PHRASES, REFUSED, lines, table, tickets
from textcat.data.labels import listed


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_an_export_is_read_as_its_tool_means_it(read_file, export):
    corpus = read_file(export.content)
    assert (corpus.text_columns, corpus.label_columns) == (export.text, export.label)
    assert len(corpus) == export.rows
    labels = {label for each in corpus.labels for label in listed(each)}
    assert labels == set(export.labels or PHRASES[export.language])
    assert isinstance(corpus.labels[0], list) == export.multi_label
    assert export.says in " ".join(corpus.warnings)


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_naming_the_chosen_columns_changes_nothing(read_file, export):
    chosen, named = (
        read_file(export.content),
        read_file(export.content, text=export.text, label=export.label),
    )
    assert (named.texts, named.labels) == (chosen.texts, chosen.labels)


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_is_named(read_file, content, message):
    with pytest.raises(textcat.DataError, match=message):
        read_file(content)


def test_other_yaml_is_named(tmp_path):
    (tmp_path / "domain.yml").write_text("intents:\n  - greet\n  - bye\n")
    with pytest.raises(textcat.DataError, match="YAML without"):
        textcat.read(tmp_path / "domain.yml")


def test_rasas_entity_markup_goes_and_yes_stays_a_word(read_file):
    assert set(read_file(EXPORTS["Rasa"].content).texts) == {t.body for t in tickets()}
    corpus = read_file("nlu:\n- intent: yes\n  examples:\n  - text: |\n      sure [do](verb)\n")
    assert (corpus.texts, corpus.labels) == (["sure do"], ["yes"])


def test_label_studios_annotators_vote_unless_one_is_the_ground_truth(read_file):
    def task(*annotations):
        results = (
            {"result": [{"type": "taxonomy", "value": {"taxonomy": [path]}}], "ground_truth": truth}
            for path, truth in annotations
        )
        return {"data": {"text": "tea"}, "annotations": list(results)}

    tea, fruit = ["Food", "Tea"], ["Food", "Fruit"]
    tasks = [task((tea, 0), (tea, 0), (fruit, 0)), task((fruit, 1), (tea, 0), (tea, 0)), task()]
    corpus = read_file(json.dumps(tasks))
    assert corpus.labels == ["Food > Tea", "Food > Fruit"]
    assert "where they differ in 1 row: row 1" in corpus.warnings[0]


def test_a_path_reaches_into_a_tools_own_records(read_file):
    content = EXPORTS["Label Studio"].content
    assert set(read_file(content, label="data.label").labels) == {"low", "normal", "high"}
    guesses = read_file(content, label="predictions.0.result.value.choices")
    assert set(guesses.labels) == {"wrong"}
    with pytest.raises(textcat.DataError, match=r"Did you mean 'data\.text'"):
        read_file(content, text="data.txt")


def test_a_model_finds_its_nested_texts_again(read_file, tmp_path):
    from textcat.batch.score import score_file

    model = textcat.train(read_file(EXPORTS["Jira's API"].content))
    score_file(model, tmp_path / "export", tmp_path / "scored.jsonl")
    rows = [*map(json.loads, (tmp_path / "scored.jsonl").read_text().splitlines())]
    assert [row["predicted_label"] for row in rows] == [t.label for t in tickets()]
    assert rows[0]["fields"]["components"] == [{"id": "7", "name": "billing"}]


def test_annotators_who_disagree_do_not_make_a_corpus_multi_label(read_file):
    rows = (f'{t.number},"{t.body}",{t.labels[-vote]}\n' for t in tickets() for vote in (0, 0, 1))
    corpus = read_file("id,text,label\n" + "".join(rows))
    assert (len(corpus), corpus.labels[0]) == (270, "billing")
    assert "30 of the 90 distinct texts have different labels" in str(
        textcat.train(corpus).warnings
    )


def test_a_separator_can_be_named_or_declined(read_file):
    content = "text,label\nt,a~b\nt,c\n"
    assert read_file(content).labels == ["a~b", "c"]
    assert read_file(content, label_separator="~").labels == [["a", "b"], ["c"]]
    for name in "doccano's hashes", "a row for each label":
        labels = read_file(EXPORTS[name].content, label_separator="none").labels
        assert {*map(type, labels)} == {str}


@pytest.mark.parametrize(
    "labels",
    [
        ["C", "C#", "C++", "F#"],
        ["Home", "Garden", "Home & Garden", "Toys"],
        ["en-de", "de-en", "en-fr", "fr-de"],
        ["IT > Other", "HR > Other", "IT", "HR", "Other"],
        ["0,5", "1,0", "0,0"],
    ],
)
def test_punctuation_within_labels_splits_nothing(read_file, labels):
    assert read_file("text\tlabel\n" + "".join(f"t\t{x}\n" for x in labels)).labels == labels


def test_labels_that_look_like_combinations_get_a_warning():
    some = list(tickets())
    model = textcat.train([t.body for t in some], ["/".join(t.labels) for t in some])
    assert re.search("3 of the 6 labels look like combinations.*label_sep", model.warnings[0])


def test_a_perfect_report_gets_a_warning(read_file, model):
    leaky = textcat.train(read_file(table({"text": "{body} {label}", "label": "{label}"})))
    assert "right for all 90 rows" in leaky.warnings[0]
    assert model.warnings == []


def test_a_label_is_evaluated_in_any_unicode_form(read_file):
    corpus = read_file(table({"text": "{body}", "label": "{label}"}, "fr"))
    apart = [label.replace("è", "e\u0300") for label in corpus.labels]
    assert textcat.evaluate(textcat.train(corpus), corpus.texts, apart).accuracy == 1


def test_one_score_is_a_yes_or_no(read_file):
    corpus = read_file(lines(lambda t: {"text": t.body, "cats": {"spam": t.number % 2}}))
    assert corpus.labels[:2] == ["not spam", "spam"]


def test_a_first_row_with_a_missing_date_is_no_header(read_file):
    content = table(
        {"day": lambda t: t.moment * bool(t.number), "text": "{body}", "label": "{label}"}
    )
    assert len(read_file(content)) == 90
