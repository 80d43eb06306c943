import pytest

import textcat
from textcat.options.catalogue import catalogue

DATA = ["refund", "parcel"], ["billing", "shipping"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rochio"}, "no method 'rochio'. Did you mean 'rocchio'"),
        ({"method": ["svm"]}, "no method"),
        ({"ngram": 2}, "no option 'ngram'. Did you mean 'ngrams'"),
        ({"zzqx": 2}, "The options are .*min_df"),
        ({"C": 1}, "Use l2_penalty"),
        ({"method": "svm", "k": 3}, "svm does not take k, which is for .*knn"),
        ({"tf": "augmentd"}, "tf cannot be 'augmentd'.*Did you mean 'augmented'"),
        ({"method": "least_squares", "l2_penalty": "gvc"}, "Did you mean 'gcv'"),
        ({"ngrams": 0}, "ngrams cannot be 0"),
        ({"ngrams": 1.5}, "ngrams cannot be 1.5"),
        ({"ngrams": True}, "not an on/off option"),
        ({"l2_penalty": -1}, "l2_penalty cannot be -1"),
        ({"l2_penalty": float("inf")}, "l2_penalty cannot be inf"),
        ({"min_confidence": float("nan")}, "min_confidence cannot be nan"),
        ({"min_confidence": 80}, "min_confidence cannot be 80"),
        ({"min_confidence": {"billing": 2}}, "min_confidence cannot be .*less than or equal to 1"),
        ({"min_confidence": "{billing"}, "min_confidence cannot be"),
        ({"target_precision": 1}, "target_precision cannot be 1"),
        ({"target_precision": 0.9, "calibrate": False}, "leave calibrate on"),
        ({"threads": 0}, "threads cannot be 0"),
        ({"seed": -1}, "seed cannot be -1"),
    ],
)
def test_a_mistake_is_named_with_its_mend(options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.train(*DATA, **options)


def test_a_vectorizer_takes_only_feature_options():
    with pytest.raises(textcat.OptionError, match="no option 'l2_penalty'"):
        textcat.Vectorizer(l2_penalty=1)


def test_values_can_be_strings_as_a_form_gives_them():
    given = {"ngrams": "3", "subwords": "false", "min_confidence": '{"billing": 0.5}'}
    expected = {"ngrams": 3, "subwords": False, "min_confidence": {"billing": 0.5}}
    assert textcat.train(*DATA, **given).options.items() >= expected.items()


def test_a_given_option_beats_the_methods_own_default():
    options = textcat.train(*DATA, method="knn", ngrams=4, subwords=True).options
    assert (options["ngrams"], options["subwords"]) == (4, True)


def test_every_option_is_described():
    assert all(meaning.description for option in catalogue() for meaning in option.meanings)
