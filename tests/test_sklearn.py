import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, balanced_accuracy_score, get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import estimator_checks, estimator_html_repr

import textcat
from textcat.options.catalogue import variations
from textcat.sklearn import TextClassifier

# The other checks fit to tables of numbers.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_estimators_unfitted",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]


@pytest.mark.parametrize("check", CHECKS)
def test_scikit_learns_own_checks(check):
    getattr(estimator_checks, check)("TextClassifier", TextClassifier())


def test_it_answers_as_the_model_does_also_after_pickling(support, unseen, model):
    fitted = pickle.loads(pickle.dumps(TextClassifier().fit(support.texts, support.labels)))
    assert fitted.classes_.tolist() == fitted.model_.labels == model.labels
    for method in "predict", "predict_proba", "decision_function":
        answers = getattr(fitted, method)(unseen.texts)
        np.testing.assert_array_equal(answers, getattr(model, method)(unseen.texts))
    accuracy = textcat.evaluate(model, unseen).accuracy
    assert fitted.score(unseen.texts, unseen.labels) == pytest.approx(accuracy)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(unseen.texts)


def test_options_reach_the_model_and_only_those_given_are_shown(few):
    classifier = TextClassifier(method="knn", max_terms=None).set_params(k=np.int64(3))
    assert repr(classifier) == "TextClassifier(k=np.int64(3), max_terms=None, method='knn')"
    options = clone(classifier).fit(few.texts, few.labels).model_.options
    assert (options["method"], options["k"], options["max_terms"]) == ("knn", 3, None)
    assert "knn" in estimator_html_repr(classifier.fit(few.texts, few.labels))


def test_a_grid_search_spans_methods_and_processes(few):
    grid = [
        {"textclassifier__method": ["knn"], "textclassifier__k": np.array([1, 5])},
        {"textclassifier__max_terms": [1, "default"]},
    ]
    column = ColumnTransformer([("text", "passthrough", ["text"])])
    pipeline = make_pipeline(column, TextClassifier(calibrate=False))
    frame = pd.DataFrame({"text": few.texts, "label": few.labels}, index=range(len(few), 0, -1))
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
    scores = search.fit(frame, frame["label"]).cv_results_["mean_test_score"]
    assert scores.argmin() == 2
    assert scores[3] == cross_val_score(pipeline, frame, frame["label"], cv=2).mean()
    assert search.predict(frame).tolist() == few.labels


@pytest.mark.parametrize("classes", [["no", "yes"], [2, 10], [False, True], [-1.0, 1.0]])
def test_two_classes_keep_their_type_and_have_one_score(classes, support):
    texts = pd.DataFrame({"text": support.texts})
    y = pd.Series([classes[label == support.labels[0]] for label in support.labels])
    fitted = TextClassifier().fit(texts, y)
    assert repr(fitted.classes_.tolist()) == repr(classes)
    by_sign = fitted.classes_[(fitted.decision_function(texts) > 0).astype(int)]
    np.testing.assert_array_equal(fitted.predict(texts), by_sign, strict=True)
    assert get_scorer("roc_auc")(fitted, texts, y) > 0.99
    assert get_scorer("neg_log_loss")(fitted, texts, y) > -0.1


def test_cross_validated_probabilities_follow_the_classes(support):
    shares = cross_val_predict(
        TextClassifier(), support.texts, support.labels, cv=2, method="predict_proba"
    )
    assert accuracy_score(support.labels, np.unique(support.labels)[shares.argmax(axis=1)]) > 0.7


def test_a_class_without_weight_keeps_its_column(few):
    weights = [label != min(few.labels) for label in few.labels]
    fitted = TextClassifier().fit(few.texts, few.labels, sample_weight=weights)
    shares = fitted.predict_proba(few.texts)
    assert shares.shape == (len(few), 8)
    assert not shares[:, 0].any()
    best = fitted.classes_[fitted.decision_function(few.texts).argmax(axis=1)]
    np.testing.assert_array_equal(best, fitted.predict(few.texts))


def test_lists_of_labels_come_back_as_lists(tagged, unseen_tagged, tagger):
    fitted = TextClassifier().fit(tagged.texts, pd.Series(tagged.labels))
    assert fitted.predict(unseen_tagged.texts).tolist() == tagger.predict(unseen_tagged.texts)
    accuracy = textcat.evaluate(tagger, unseen_tagged).accuracy
    assert fitted.score(unseen_tagged.texts, unseen_tagged.labels) == pytest.approx(accuracy)
    guesses = cross_val_predict(TextClassifier(), tagged.texts, tagged.labels, cv=KFold(2))
    assert guesses.shape == (len(tagged),)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.csr_array])
def test_an_indicator_matrix_comes_back_as_one(form, tagged, tagger):
    binarizer = MultiLabelBinarizer(classes=["never used", *tagger.labels])
    matrix = binarizer.fit_transform(tagged.labels)
    fitted = TextClassifier().fit(tagged.texts, form(matrix))
    expected = binarizer.transform(tagger.predict(tagged.texts))
    np.testing.assert_array_equal(fitted.predict(tagged.texts), expected)
    assert fitted.score(tagged.texts, form(matrix)) == accuracy_score(matrix, expected)
    assert fitted.predict_proba(["card"]).shape == (1, 9)


def test_a_column_of_labels_is_not_multi_label(few):
    with pytest.warns(DataConversionWarning):
        fitted = TextClassifier().fit(few.texts, pd.DataFrame(few.labels))
    assert not fitted.model_.multi_label


def test_mistakes_name_their_mend(few):
    with pytest.raises(textcat.OptionError, match="Use l2_penalty"):
        TextClassifier(C=1)
    with pytest.raises(textcat.OptionError, match="svm does not take k"):
        TextClassifier(k=3).fit(few.texts, few.labels)
    with pytest.raises(textcat.DataError, match="no vectorizer before it"):
        make_pipeline(TfidfVectorizer(), TextClassifier()).fit(few.texts, few.labels)


def test_without_scikit_learn_the_error_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "textcat.sklearn")
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"pip install 'textcat-engine\[sklearn\]'"):
        importlib.import_module("textcat.sklearn")


def test_meta_estimators_use_the_scores_of_an_uncalibrated_model(support, unseen):
    bare = TextClassifier(calibrate=False)
    stack = StackingClassifier([("bare", bare), ("calibrated", TextClassifier())], cv=2)
    assert stack.fit(support.texts, support.labels).score(unseen.texts, unseen.labels) > 0.7
    assert stack.stack_method_ == ["decision_function", "predict_proba"]
    known, new = (np.array(corpus.labels) == "billing" for corpus in (support, unseen))
    tuned = TunedThresholdClassifierCV(bare, cv=2).fit(support.texts, known)
    assert balanced_accuracy_score(new, tuned.predict(unseen.texts)) > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("options", variations(), ids=str)
def test_predict_proba_exists_before_and_after_fitting_only_where_it_works(few, options):
    estimator = TextClassifier(calibrate=False, max_terms=300, **options)
    promised = hasattr(estimator, "predict_proba")
    assert hasattr(estimator.fit(few.texts, few.labels), "predict_proba") == promised
    if promised:
        assert estimator.predict_proba(["my parcel"]).sum() == pytest.approx(1, abs=1e-4)
    else:
        with pytest.raises(textcat.OptionError, match="no probabilities"):
            estimator.model_.predict_proba(["my parcel"])


def test_predict_proba_follows_the_fitted_model_and_hides_no_mistake(few):
    fitted = TextClassifier(calibrate=False).fit(few.texts, few.labels)
    assert not hasattr(fitted.set_params(calibrate=True), "predict_proba")
    assert hasattr(clone(fitted), "predict_proba")
    with pytest.raises(textcat.OptionError, match="ngrams cannot be 0"):
        cross_val_predict(TextClassifier(ngrams=0), few.texts, few.labels, method="predict_proba")
