"""Names for array types. Each function's docstring gives the shapes and dtypes that it means."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array`. SciPy ships no types, and is too slow to import for a name."""

LANES = 8
"""How many values one vector instruction takes."""


def frozen(array: Array) -> Array:
    """A read-only view. Mapped files give read-only arrays, and Numba compiles for each kind."""
    view = array.view()
    view.flags.writeable = False
    return view


def pieces(array: Array) -> Iterator[Array]:
    """Yield an array in small slices, to check a mapped one without a temporary of its size.

    A process would keep that memory.
    """
    return (array[start : start + 8192] for start in range(0, len(array), 8192))


def as_dense(matrix: Array | Sparse) -> Array:
    dense: Array = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return dense
