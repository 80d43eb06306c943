"""Decorators that compile hot loops with Numba.

A `kernel` is called from Python. It releases the GIL, so plain threads run it in parallel, and its
machine code is cached on disk. A `routine` is called only from kernels and is compiled into them.
Neither checks indices: arrays that come from a file are validated before they get here.
"""

import contextlib
import functools
import logging
import pickle
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (textcat[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_COMPILED = re.compile(rb"^(@routine|@kernel|from numba.extending import)", re.MULTILINE)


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
    """Return the kernel compiled for exactly the types of `example`, which callers must keep to.

    Working out its arguments' types takes Numba longer than scoring a short text does.
    """
    return cast(Function, cast(Any, compiled).compile(tuple(map(numba.typeof, example))))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """A cache that also notices changes to the routines compiled into a kernel.

    Numba's own watches only the kernel's file. What has an underscore is private to Numba, and
    tests/runtime notices if a release changes it.
    """

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        sources = _checksum(self._py_func.__module__)
        return *super()._index_key(signature, codegen), sources, numba.config.BOUNDSCHECK

    def load_overload(self, signature: object, context: object) -> object:
        try:
            loaded = self._load_quickly(signature, context)
        except OSError:
            loaded = None
        except (EOFError, pickle.UnpicklingError):  # a crash cut a file short
            loaded = None
            with contextlib.suppress(OSError):
                self.flush()
        # Processes that compile two signatures at once can write both under one name.
        if loaded is None or loaded.signature.args != signature:
            _announce_compiling()
            return None
        return loaded

    def save_overload(self, signature: object, compiled: object) -> None:
        # A full disk should cost the next start some time, not fail this run.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)

    def _load_quickly(self, signature: object, context: object) -> Any:
        # Numba would first import its whole compiler and SciPy's linear algebra, which takes half a
        # second. Code that is already compiled needs only the memory allocator.
        try:
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except (AttributeError, ImportError, TypeError):
            return super().load_overload(signature, context)


@functools.cache
def _checksum(module: str) -> int:
    """Return a checksum of a module that holds compiled code, and of all such that it imports."""
    file = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if not file.is_file() or not _COMPILED.search(source := file.read_bytes()):
        return 0
    imported = [
        name.decode()
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(parent + b"." + member for member in re.findall(rb"\w+", members)))
    ]
    return zlib.crc32(source) + sum(map(_checksum, imported))


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("textcat").warning(
        "textcat is compiling its kernels for this machine. This happens once."
    )
