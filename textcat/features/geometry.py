"""Which texts of a pool are alike: dense vectors for them, their neighbours, and their clusters."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from textcat.features.latent import latent_components
from textcat.features.terms.counting import CorpusCounts
from textcat.features.terms.vocabulary import Vocabulary
from textcat.options.common import TERMS_TO_PROJECT, FeatureOptions
from textcat.runtime.arrays import Array, Sparse

_DIMENSIONS, _WEIGHT_OF_TERMS, _LEAST_SPREAD = 256, 0.6, 0.4
_NEIGHBORS, _NEIGHBORS_SHARE, _STEPS = 10, 0.7, 10
_TEXTS_FOR_EACH_NEIGHBOR = 20
_ROWS_AT_ONCE = 500
_MOST_LINKED = 5_000  # Ward's method needs the distance of every pair


def dense_vectors(counts: CorpusCounts, embeddings: Array | None) -> Array:
    """Return a vector of length 1 for each counted text: latent dimensions, and any embedding."""
    rows = np.arange(len(counts.fingerprints))
    options = FeatureOptions(idf="smooth", ngrams=1, max_terms=TERMS_TO_PROJECT)
    features = Vocabulary.fit(counts, rows, None, options).features(rows)[0]
    latent = unit(features.times(latent_components(features, _DIMENSIONS, seed=0)))
    if embeddings is None:
        return latent
    return unit(np.hstack([embeddings / spread(embeddings), _WEIGHT_OF_TERMS * latent]))


def spread(vectors: Array) -> float:
    """Return how far vectors lie from their mean. Some encoders put all texts close together."""
    return max(math.sqrt(vectors.var(axis=0).sum()), _LEAST_SPREAD)


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return scaled


def centred(vectors: Array) -> Array:
    """Return directions from the mean, since what all texts share tells none apart."""
    return unit(vectors - vectors.mean(axis=0))


def neighbor_graph(vectors: Array) -> Sparse:
    """Return texts × texts. Each row sums to 1, over the text's nearest and those it is near to."""
    size = len(vectors)
    count = min(_NEIGHBORS, size // _TEXTS_FOR_EACH_NEIGHBOR) + 1  # The nearest is itself.
    columns, cosines = [], []
    for rows in row_slices(size):
        products = vectors[rows] @ vectors.T
        columns.append(np.argpartition(products, -count, axis=1)[:, -count:].astype(np.int32))
        cosines.append(np.take_along_axis(products, columns[-1], axis=1))
    closeness = np.concatenate(cosines).ravel().clip(0) ** 3
    arrays = closeness, np.concatenate(columns).ravel(), np.arange(size + 1) * count
    links = sparse.csr_array(arrays, (size, size))
    links.setdiag(1e-6)  # which only matters to a text without neighbours
    links += links.T
    return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links, dtype=np.float32)


def smoothed(vectors: Array, graph: Sparse) -> Array:
    """Return each vector moved towards its neighbours', and theirs in turn (Zhou et al. 2004)."""
    moved = vectors
    for _ in range(_STEPS):
        moved = (1 - _NEIGHBORS_SHARE) * vectors + _NEIGHBORS_SHARE * (graph @ moved)
    return unit(moved)


def clusters(vectors: Array, most: int) -> list[Array]:
    """Return the rows of each cluster by Ward's method, the most typical first.

    Of many vectors, evenly spaced ones are linked, and the rest join the nearest cluster.
    """
    from scipy.cluster import hierarchy  # Training, which needs none, would hold 10 MB more.
    from scipy.spatial.distance import squareform

    step = -(-len(vectors) // _MOST_LINKED)
    linked = vectors[::step]
    if len(linked) < 2:
        return [np.arange(len(vectors))] * len(linked)
    distances = np.sqrt(squareform(2 - 2 * (linked @ linked.T), checks=False).clip(0))
    numbers = hierarchy.fcluster(hierarchy.ward(distances), most, "maxclust") - 1
    members = sparse.csr_array((np.ones(len(linked), np.float32), (numbers, range(len(linked)))))
    centres = unit(members @ linked)
    nearest = np.concatenate(
        [(vectors[b] @ centres.T).argmax(axis=1) for b in row_slices(len(vectors))]
    )
    order = np.lexsort((-np.einsum("ij,ij->i", vectors, centres[nearest]), nearest))
    return np.split(order, np.flatnonzero(np.diff(nearest[order])) + 1)


def row_slices(rows: int) -> Iterator[slice]:
    """Yield slices of so many rows, each few enough to be compared with a whole pool."""
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE))
