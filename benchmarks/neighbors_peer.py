"""Exact nearest neighbours by sparse_dot_topn, on scikit-learn's features."""

import os
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder
from sparse_dot_topn import sp_matmul_topn

from textcat import Corpus


class SparseDotTopN:
    """The `k` most similar rows vote with their cosines. It runs in float32, on every core."""

    def __init__(self, corpus: Corpus, k: int) -> None:
        self.k = k
        self.vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
        self.postings = self.vectorizer.fit_transform(corpus.texts).T.tocsr()
        encoder = OneHotEncoder()
        self.votes = encoder.fit_transform(np.array(corpus.labels)[:, None])
        (self.labels,) = encoder.categories_

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        queries = self.vectorizer.transform(texts)
        nearest = sp_matmul_topn(queries, self.postings, self.k, n_threads=os.cpu_count())
        return self.labels[(nearest @ self.votes).toarray().argmax(axis=1)]
