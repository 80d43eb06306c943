import pytest

import textcat


@pytest.mark.parametrize("method", ["svm", "rocchio", "knn"])
@pytest.mark.parametrize("limit", [100_000, 250_000])
def test_the_file_fits_and_the_model_still_works(support, unseen, tmp_path, method, limit):
    whole = textcat.train(support, method=method)
    small = textcat.train(support, method=method, max_size=limit)
    small.save(tmp_path / "small")
    whole.save(tmp_path / "whole")
    assert 0.7 * limit < (tmp_path / "small").stat().st_size <= limit
    assert (tmp_path / "whole").stat().st_size > limit
    accuracy = textcat.evaluate(textcat.load(tmp_path / "small"), unseen).accuracy
    assert accuracy > 0.75 * textcat.evaluate(whole, unseen).accuracy


def test_the_report_is_thinned_to_fit_too(tagged, tmp_path):
    model = textcat.train(tagged, max_size="60 kB")
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size <= model.options["max_size"] == 60_000
    assert 20 < model.report.measured_on.rows < len(tagged)


def test_an_impossible_size_is_refused(support):
    with pytest.raises(textcat.OptionError, match="fits in 1,000 bytes"):
        textcat.train(support, max_size=1000)
