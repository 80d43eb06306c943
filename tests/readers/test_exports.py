import json
import re

import pytest

import textcat
from tests.readers.exports import EXPORTS, PHRASES, REFUSED, lines, mbox, table, tickets
from tests.readers.savers import zipped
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


def test_a_label_that_is_in_its_texts_gets_a_warning(read_file, model):
    leaky = textcat.train(read_file(table({"text": "{body} {label}", "label": "{label}"})))
    assert "'login' for 'login'" in leaky.warnings[0]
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


def test_a_score_may_have_any_name_and_may_tie(read_file):
    scores = [{"value": 1, "id": 0, "fit": 0}, {"value": 0, "id": 0.5, "fit": 0.5}]
    corpus = read_file(lines(lambda t: {"text": t.body, "cats": scores[t.number % 2]}))
    assert corpus.labels[:2] == [["value"], ["id", "fit"]]


@pytest.mark.parametrize(
    "content",
    [
        lines(lambda t: {"text": t.body, "label": t.label, "data": {"k": 1}, "annotations": []}),
        table({"text": "{body}", "label": "{label}", "answer": "reject"}),
        table({"text": "{body}", "Tags": "sale, new", "Product Category": "{label}"}),
        lines(lambda t: {"text": t.body, "labels": [], "type": t.label}),
    ],
    ids=["like Label Studio", "like Prodigy", "the same tags", "no tags"],
)
def test_columns_that_only_look_telling_are_passed_over(read_file, content):
    assert read_file(content).labels == [ticket.label for ticket in tickets()]


@pytest.mark.parametrize("labels", [["m²", "m2"], ["en", "de", "fr", "en-de", "de-en", "en-fr"]])
def test_labels_that_only_look_related_stay_as_they_are(read_file, labels):
    content = table({"text": "{body}", "label": lambda t: labels[t.number % len(labels)]})
    assert set(read_file(content).labels) == set(labels)


def test_a_first_row_with_a_word_for_a_number_is_no_header(read_file):
    content = table({"text": "{body}", "label": "{label}", "stars": "3"}).splitlines(True)
    assert read_file("".join([content[0], "win,spam,unrated\n", *content[1:]])).labels[0] == "spam"


def test_a_label_may_have_only_json_files(read_file):
    files = {"a/1.txt": "one", "a/2.txt": "two", "b/1.json": '{"three": 3}'}
    assert read_file(zipped(files)).labels == ["a", "a", "b"]


def test_a_models_own_guesses_are_labels_only_with_a_warning(read_file):
    corpus = read_file(table({"text": "{body}", "predicted_label": "{label}"}))
    assert "a model's own guesses" in corpus.warnings[0]


def test_one_of_several_lists_is_chosen_by_name(read_file):
    cards = [{"name": t.body, "list": t.label} for t in tickets()]
    board = json.dumps({"name": "Board", "actions": [{"type": "move"}], "cards": cards})
    with pytest.raises(textcat.DataError, match=r"'actions' and 'cards'\. Choose one with"):
        read_file(board)
    assert len(read_file(board, sheet="cards")) == len(cards)


@pytest.mark.parametrize(
    ("header", "marks"), [("X-Gmail-Labels", "Inbox,Unread,"), ("X-Mozilla-Keys", "nonjunk ")]
)
def test_a_mail_programs_own_marks_are_no_labels(read_file, header, marks):
    corpus = read_file(mbox(list(tickets()), **{header: lambda t: marks + t.label}))
    assert corpus.labels == [ticket.label for ticket in tickets()]


def test_the_roles_of_a_chat_are_no_labels(read_file):
    def chat(t):
        turns = {"user": t.body, "assistant": t.label}
        return {"messages": [{"role": role, "content": said} for role, said in turns.items()]}

    with pytest.raises(textcat.DataError, match="looks like the label"):
        read_file(lines(chat))
    corpus = read_file(lines(chat), text="messages.0.content", label="messages.1.content")
    assert corpus.labels == [ticket.label for ticket in tickets()]
