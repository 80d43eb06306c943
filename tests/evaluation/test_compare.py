import pytest

import textcat


def test_each_figure_is_what_training_that_method_gives(support, tmp_path):
    comparison = textcat.compare(support, methods=["knn", "svm"], k=3, ngrams=1)
    assert [row.method for row in comparison.methods] == ["svm", "knn"]
    for row, own in zip(comparison.methods, [{}, {"k": 3}], strict=True):
        model = textcat.train(support, method=row.method, ngrams=1, **own)
        model.save(tmp_path / "model")
        assert row.accuracy == pytest.approx(model.report.accuracy)
        assert row.size == pytest.approx((tmp_path / "model").stat().st_size, rel=0.1)
        assert 0 < row.spread < 0.2


def test_the_contenders_are_shown_unasked(tagged):
    rows = textcat.compare(tagged, subwords=False).to_dict()["methods"]
    assert {"svm", "logistic", "rocchio", "knn"} <= {row["method"] for row in rows}
    assert rows[0]["accuracy"] == max(row["accuracy"] for row in rows) > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["smv"]}, "Did you mean 'svm'"),
        ({"methods": ["svm"], "k": 3}, "does not take k"),
        ({"method": "svm"}, "takes methods"),
    ],
)
def test_bad_options_are_refused(support, options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.compare(support, **options)


def test_nothing_to_hold_out_is_refused():
    with pytest.raises(textcat.DataError, match="none can be held out"):
        textcat.compare(["refund", "parcel"], ["a", "b"])
