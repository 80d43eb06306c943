import pytest

import textcat

HARD = [f"odd remark {number} zq{number}" for number in range(60)]


def test_corrections_train_the_model_but_are_not_measured_on(support, model):
    labels = [support.labels[7 * row] for row in range(len(HARD))]
    corrected = textcat.train(support, corrections=(HARD, labels))
    assert corrected.predict(HARD) == labels
    assert corrected.report.measured_on.rows == model.report.measured_on.rows
    assert corrected.report.accuracy == pytest.approx(model.report.accuracy, abs=0.02)
    mixed = textcat.train([*support.texts, *HARD], [*support.labels, *labels])
    assert mixed.report.accuracy < model.report.accuracy - 0.05


def test_a_label_that_only_corrections_have_is_not_measured_yet(support):
    model = textcat.train(support, corrections=(HARD, ["other"] * len(HARD)))
    assert model.classify("an odd remark").label == "other"
    assert [name for name, row in model.report.per_label.items() if not row.measured] == ["other"]
    assert "not measured yet: 'other'" in model.warnings[0]


def test_a_correction_to_a_known_text_changes_its_label(support):
    text = support.texts[0]
    corrections = [text, text], ["billing", "moved"]
    model = textcat.train(support, corrections=corrections, method="knn", k=1)
    assert model.predict([text]) == ["moved"]
    assert len(model.classify(text, explain=True).explanation.neighbors) == 1


def test_corrections_that_repeat_held_out_texts_do_not_flatter_the_report(support, model):
    copies = [text.upper() + " " for text in support.texts], support.labels
    assert textcat.train(support, corrections=copies).report.accuracy < model.report.accuracy + 0.03


def test_corrections_must_be_a_corpus_or_a_pair(support):
    with pytest.raises(textcat.DataError, match="corrections must be a corpus"):
        textcat.train(support, corrections=HARD)
