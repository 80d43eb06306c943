"""How a term's count in a text becomes a weight."""

import math

import numpy as np

from textcat.runtime.kernels import routine

VARIANTS = ("raw", "boolean", "log", "augmented", "max", "bm25")
_RAW, _BOOLEAN, _LOG, _AUGMENTED, _MAX, _BM25 = range(len(VARIANTS))

_SMALL_LOGS = np.log1p(np.arange(64))
_K1, _B = 1.2, 0.75  # Robertson and Zaragoza's usual values


@routine
def term_frequency(variant: int, count: int, largest: int, relative_length: float) -> float:
    """`largest` is the text's highest count; `relative_length` its words over the mean text's."""
    if variant == _LOG:
        return float(_SMALL_LOGS[count]) if count < len(_SMALL_LOGS) else math.log1p(count)
    if variant == _RAW:
        return float(count)
    if variant == _BOOLEAN:
        return 1.0
    if variant == _AUGMENTED:
        return 0.5 + 0.5 * count / largest
    if variant == _MAX:
        return count / largest
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * relative_length))
