"""What one stage of a model stores, and checked access to it.

Kernels trust their arrays, and a model file can come from anyone. So every stage reads its own
through these methods, which refuse whatever could lead a kernel outside an array.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from textcat.errors import ModelFileError
from textcat.runtime.arrays import Array, frozen

Value = TypeVar("Value")

LARGEST = 1e15
"""The limit on stored floats.

No training exceeds it, and far larger ones overflow scores to NaN.
"""


class MalformedError(Exception):
    """A model file is damaged. The loader adds its name, and raises a ModelFileError."""


class UnreadableError(Exception):
    """A model file cannot be used here.

    The message completes the sentence "<file> ...", with the cause and the remedy.
    """


@contextmanager
def as_errors_of(name: str) -> Iterator[None]:
    """Turn a failure to read a model into a ModelFileError that begins with `name`."""
    try:
        yield
    except UnreadableError as error:
        raise ModelFileError(f"{name} {error}") from None
    except ModuleNotFoundError as error:
        raise ModelFileError(
            f"{name} needs the module {error.name}, which is not installed. "
            "Install textcat with its dependencies."
        ) from None
    except MalformedError as error:
        raise ModelFileError(f"{name} is damaged: {error}. Copy it again, or train anew.") from None


def require_known(condition: object, what: str) -> None:
    """Raise an UnreadableError unless a stored kind or version is known.

    The checksum has passed by then, so an unknown one is from a later release.
    """
    if not condition:
        raise UnreadableError(f"has {what} that this release does not know. Upgrade textcat.")


def require(condition: object, what: str) -> None:
    if not condition:
        raise MalformedError(what)


@dataclass(frozen=True)
class Part:
    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    version: int = 1

    def holding(self, **parts: "Part") -> "Part":
        """This part with others inside it, which `inner` gives back."""
        settings, arrays = dict(self.settings), dict(self.arrays)
        for name, part in parts.items():
            settings[name] = {"kind": part.kind, "settings": part.settings}
            arrays |= {f"{name}.{key}": array for key, array in part.arrays.items()}
        return Part(self.kind, settings, arrays, self.version)

    def inner(self, name: str) -> "Part":
        outline, prefix = Part(name, self.setting(name, dict)), f"{name}."
        arrays = {k.removeprefix(prefix): a for k, a in self.arrays.items() if k.startswith(prefix)}
        return Part(outline.setting("kind", str), outline.setting("settings", dict), arrays)

    def setting(self, name: str, kind: type[Value]) -> Value:
        value = self.settings.get(name)
        if not isinstance(value, kind):
            raise MalformedError(f"{self.kind} has no {kind.__name__} called {name}")
        return value

    def integer(self, name: str, lowest: int, highest: int) -> int:
        value = self.setting(name, int)
        require(lowest <= value <= highest, f"{name} of {self.kind} is out of range")
        return int(value)

    def real(self, name: str, lowest: float, highest: float) -> float:
        value = self.setting(name, float)
        require(lowest <= value <= highest, f"{name} of {self.kind} is out of range")
        return value

    def list_of(self, name: str, *kinds: type) -> list[Any]:
        values = self.setting(name, list)
        require(set(map(type, values)) <= set(kinds), f"{name} of {self.kind} has the wrong type")
        return values

    def names(self, name: str) -> list[Any]:
        """A list of labels or ids."""
        return self.list_of(name, str, int, bool)

    def array(
        self,
        name: str,
        dtype: DTypeLike,
        *shape: int | None,
        within: tuple[float, float] = (-LARGEST, LARGEST),
    ) -> Array:
        """Return the array `name`, checked for its dtype and shape.

        A None in `shape` stands for any length. Floats must lie `within` a range.
        """
        require(name in self.arrays, f"{self.kind} has no array called {name}")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        require(fits and array.dtype == dtype, f"{name} of {self.kind} has the wrong shape or type")
        if array.dtype.kind == "f" and array.size:
            inside = within[0] <= array.min() and array.max() <= within[1]
            require(inside, f"{name} of {self.kind} is out of range")
        return frozen(array)

    def indices(self, name: str, dtype: DTypeLike, below: int, *shape: int | None) -> Array:
        array = self.array(name, dtype, *shape)
        inside = not array.size or (array.min() >= 0 and array.max() < below)
        require(inside, f"{name} of {self.kind} points outside its table")
        return array

    def indptr(self, name: str, rows: int, size: int) -> Array:
        """The row pointers of a compressed sparse matrix with `size` values."""
        indptr = self.array(name, np.uint32, rows + 1)
        ordered = indptr[0] == 0 and indptr[-1] == size and (indptr[:-1] <= indptr[1:]).all()
        require(ordered, f"{name} of {self.kind} is out of order")
        return indptr
