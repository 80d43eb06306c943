import sys
import unicodedata

import numpy as np
import pytest

import textcat
from tests.features import reference


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Where's my CARD?", ["where", "s", "my", "card", "?"]),
        ("किताब पानी", ["किताब", "पानी"]),
        ("我想退货", ["我", "想", "退", "货"]),
        ("C R C++ C# 😡", ["c", "r", "c++", "c#", "😡"]),
        ("a+b order#12", ["a", "b", "order", "12"]),
        ("$5, 10%!", ["$", "5", "10", "%", "!"]),
        ("cafe\u0301 café", ["café", "café"]),
        ("parcel\nis late\n", ["parcel", "is", "late"]),
        ("re\u00adfund", ["refund"]),
        ("می\u200cروم", ["میروم"]),
        ("İİ ﬁne Straße ＡＢＣ", ["ii", "fine", "strasse", "abc"]),
        ("ok\ud83d\x00go", ["ok", "go"]),
        (" ... ", []),
        ("", []),
    ],
    ids=ascii,
)
def test_tokens(text, tokens):
    assert textcat.tokenize(text) == tokens


@pytest.mark.parametrize("seed", range(3))
def test_random_unicode_agrees_with_plain_python(seed):
    for text in reference.random_texts(seed, 1000):
        expected = list(map(reference.composed, reference.tokens(text)))
        assert textcat.tokenize(text) == expected, ascii(text)


def test_every_character_tokenises_as_its_decomposition_does():
    characters = (chr(code) for code in range(sys.maxunicode + 1))
    old = [c for c in characters if unicodedata.ucd_3_2_0.decomposition(c)]
    text = " ".join(f"a{character}a" for character in old)
    assert textcat.tokenize(text) == textcat.tokenize(unicodedata.normalize("NFD", text))


def test_the_character_that_folds_longest_fits():
    assert textcat.tokenize("ﷺ " * 100) == textcat.tokenize("ﷺ") * 100


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("café", "cafe\u0301"),
        ("parcel is late", "parcel\nis late"),
        ("parcel is late", "parcel is late\n"),
        ("refund", "re\u00adfund"),
    ],
    ids=ascii,
)
def test_spellings_of_one_text_have_one_vector(one, other):
    vectors = textcat.Vectorizer().fit([one, "something else"]).transform([one, other]).toarray()
    assert vectors[0].any()
    np.testing.assert_array_equal(vectors[0], vectors[1])


def test_only_a_string_can_be_tokenised():
    with pytest.raises(textcat.DataError, match="one str, not list"):
        textcat.tokenize(["refund"])
