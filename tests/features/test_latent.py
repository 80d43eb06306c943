import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import Ridge

import textcat
from textcat.features.latent import latent_components
from textcat.features.matrix import Features
from textcat.model.model import is_quick

WORDS = {"idf": "smooth", "ngrams": 1, "subwords": False}


def oracle(matrix, dimensions):
    return TruncatedSVD(dimensions, algorithm="arpack", random_state=0).fit(matrix.astype(float))


def test_the_projector_is_scikit_learns_for_a_matrix_in_factors():
    generator = np.random.default_rng(0)
    shapes = (60, 40), (60, 12), (12, 40)
    features = Features(
        *(sparse.random_array(shape, density=0.3, format="csr", rng=generator) for shape in shapes)
    )
    ours, theirs = latent_components(features, 7, 0), oracle(features.expanded(), 7).components_
    np.testing.assert_allclose(ours @ ours.T, theirs.T @ theirs, atol=1e-9)


def test_a_vectorizer_gives_scikit_learns_coordinates_up_to_sign(support, unseen):
    texts = support.texts[::3]
    plain, latent = textcat.Vectorizer().fit(texts), textcat.Vectorizer(svd=12).fit(texts)
    expected = oracle(plain.transform(texts), 12)
    lengths = np.linalg.norm(latent.transform(texts).toarray(), axis=0)
    np.testing.assert_allclose(lengths, expected.singular_values_, rtol=1e-4)

    found = latent.transform(unseen.texts)
    assert isinstance(found, sparse.csr_array)
    assert found.dtype == np.float32
    ours, theirs = found.toarray(), expected.transform(plain.transform(unseen.texts))
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)
    assert latent.terms == sorted(set(latent.terms))
    assert latent.transform([]).shape == (0, len(latent.terms)) == (0, 12)


def test_many_texts_give_nearly_the_exact_dimensions(support, unseen, tagged, unseen_tagged):
    texts = [*support.texts, *unseen.texts, *tagged.texts, *unseen_tagged.texts]
    matrix = textcat.Vectorizer(**WORDS).fit(texts).transform(texts)
    components = latent_components(Features.of(matrix), 30, 0)
    np.testing.assert_allclose(components.T @ components, np.eye(30), atol=1e-4)
    lengths = np.linalg.norm(matrix @ components, axis=0)
    np.testing.assert_allclose(lengths, oracle(matrix, 30).singular_values_, rtol=0.02)


def test_least_squares_is_principal_component_regression_folded_back_to_terms(support, unseen):
    texts, labels = support.texts[::3], support.labels[::3]
    model = textcat.train(
        texts, labels, method="least_squares", svd=15, l2_penalty=0.1, calibrate=False, **WORDS
    )
    vectorizer = textcat.Vectorizer(**WORDS).fit(texts)
    svd = oracle(vectorizer.transform(texts), 15)
    one_hot = np.equal.outer(labels, model.labels).astype(float)
    ridge = Ridge(alpha=0.1).fit(svd.transform(vectorizer.transform(texts)), one_hot)
    expected = ridge.predict(svd.transform(vectorizer.transform(unseen.texts)))
    assert is_quick(model)
    np.testing.assert_allclose(model.decision_function(unseen.texts), expected, atol=2e-3)


def test_words_in_the_same_company_count_alike():
    texts = ["car engine wheel", "automobile engine wheel", "rose petal", "tulip petal"]

    def cosine(one, other, **options):
        rows = textcat.Vectorizer(**WORDS, **options).fit(texts).transform([one, other]).toarray()
        return rows[0] @ rows[1] / np.linalg.norm(rows, axis=1).prod()

    assert cosine("car", "automobile") == 0
    assert cosine("car", "automobile", svd=2) == pytest.approx(1, abs=1e-5)
    assert cosine("car", "tulip", svd=2) == pytest.approx(0, abs=1e-5)


def test_more_dimensions_than_the_texts_span_are_reduced():
    texts, labels = ["red apple", "ripe plum", "fig"] * 2, [0, 1, 2] * 2
    with pytest.warns(textcat.TextcatWarning, match="svd is reduced from 50 to 3"):
        assert len(textcat.Vectorizer(svd=50).fit(texts).terms) == 3
    model = textcat.train(texts, labels, svd=50)
    assert any("svd is reduced from 50 to 3" in warning for warning in model.warnings)
    assert model.predict(texts) == labels
    assert not textcat.train(texts, labels, svd=3, calibrate=False).warnings


@pytest.mark.parametrize("method", ["svm", "knn", "rocchio"])
@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["yes", "no"], {}),
        (["same", "same"], {}),
        (["same"] * 4, {"idf": "plain"}),  # every weight is zero
        (["yes", "?", "no", "!"], {"max_terms": 1}),
        (["yes", "no"] * 600, WORDS),  # far fewer terms than the width of the iteration
    ],
)
def test_a_degenerate_matrix_gives_finite_answers(method, texts, options):
    queries = [*texts[:2], "", "unheard"]
    model = textcat.train(texts, [0, 1] * (len(texts) // 2), method=method, svd=5, **options)
    assert np.isfinite(model.predict_proba(queries)).all()
    vectors = textcat.Vectorizer(svd=5, **options).fit(texts).transform(queries).toarray()
    assert np.isfinite(vectors).all()
    assert not vectors[2:].any()


@pytest.mark.parametrize(("method", "limit"), [("svm", 40_000), ("knn", 250_000)])
def test_max_size_holds(method, limit, support, unseen, tmp_path):
    model = textcat.train(support, method=method, svd=20, max_size=limit, calibrate=False)
    model.save(tmp_path / "small.textcat")
    assert limit / 2 < (tmp_path / "small.textcat").stat().st_size <= limit
    assert textcat.evaluate(model, unseen).accuracy > 0.6


def test_long_texts_default_to_words_alone(support):
    def chosen(texts, **options):
        model = textcat.train(texts, support.labels, svd=5, calibrate=False, **options)
        return [model.options[name] for name in ("ngrams", "subwords", "max_terms")]

    long = [f"{text} " * 20 for text in support.texts]
    assert chosen(support.texts) == [2, True, 30_000]
    assert chosen(long) == [1, False, 30_000]
    assert chosen(long, ngrams=2, max_terms=None) == [2, False, None]
