"""BERT in NumPy, from the original weights: an oracle that shares nothing with ONNX Runtime."""

import numpy as np
from scipy.special import erf, softmax

LAYERS, HEADS = 6, 12


def token_vectors(weights, ids):
    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": [0] * len(ids)}
    x = sum(weights[f"embeddings.{kind}_embeddings.weight"][list(at)] for kind, at in rows.items())
    x = norm("embeddings", x.astype(float))
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        query, key, value = (
            dense(f"{layer}.attention.self.{part}", x).reshape(len(x), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = softmax(query @ key.swapaxes(1, 2) / np.sqrt(key.shape[2]), axis=2)
        mixed = (attention @ value).swapaxes(0, 1).reshape(x.shape)
        x = norm(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", mixed))
        inner = dense(f"{layer}.intermediate.dense", x)
        inner *= (1 + erf(inner / np.sqrt(2))) / 2
        x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", inner))
    return x
