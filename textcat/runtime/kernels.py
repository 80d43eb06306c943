"""Decorators that compile hot loops with Numba.

A `kernel` is called from Python. It releases the GIL, so plain threads run it in parallel, and its
machine code is cached on disk. A `routine` is called only from kernels and is compiled into them.
Neither checks bounds: arrays that come from a file are validated before they get here.
"""

import contextlib
import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_SOURCES = ("runtime", "features", "solvers", "predictors", "scoring", "calibration")


def kernel(function: Function) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    # Numba raises when no folder is writable. Each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    compiled = numba.njit(
        function,
        error_model="numpy",
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    return cast(Function, compiled)


def specialised(compiled: Function, *example: object) -> Function:
    """A kernel for exactly the types of `example`, which its callers must keep to.

    Working out its arguments' types takes Numba longer than scoring a short text does.
    """
    return cast(Function, cast(Any, compiled).compile(tuple(map(numba.typeof, example))))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only a kernel's own file, not the routines compiled into it."""

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        return *super()._index_key(signature, codegen), _newest_source(), numba.config.BOUNDSCHECK

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import its whole compiler and SciPy's linear algebra, which takes half a
        # second. Code that is already compiled needs only the memory allocator.
        rtsys.initialize(context)
        loaded = None
        with contextlib.suppress(OSError):
            loaded = self._load_overload(signature, context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, signature: object, compiled: object) -> None:
        # A full disk should cost the next start some time, not fail this run.
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


@functools.cache
def _newest_source() -> int:
    files = (file for folder in _SOURCES for file in (_PACKAGE / folder).glob("*.py"))
    return int(max(file.stat().st_mtime for file in files))


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("textcat").warning(
        "textcat is compiling its kernels for this machine. This happens once."
    )
