"""Numba, set up for textcat's kernels. Importing it takes a third of a second.

What has an underscore is private to Numba, and tests/runtime notices if a release changes it.
"""

import contextlib
import functools
import pickle
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.registry import CPUDispatcher

from textcat.runtime.arrays import LANES

Function = Callable[..., Any]
Routines = Mapping[Function, Callable[[], Function]]

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^ *from (textcat[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_COMPILED = re.compile(rb"^(@routine|@\w*kernel|from numba.extending import)", re.MULTILINE)
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def dispatcher(
    function: Function, routines: Routines, choose: Function, on_miss: Callable[[bool], None]
) -> Any:
    """Return a kernel that runs its machine code, and lacking any, what `choose` returns.

    `on_miss` is called before compiling, and told whether the result can be kept on disk.
    """

    def prepare(is_kept: bool) -> None:
        on_miss(is_kept)
        _introduce(routines)

    compiled = _Dispatcher(function, {}, _OPTIONS | {"nogil": True})
    compiled._compile_for_args = choose
    try:
        compiled._cache = _KernelCache(function, prepare)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled._cache = _NoCache(prepare)
    return compiled


def call_between_passes(callback: Callable[[], None]) -> None:
    """Have every compilation call back many times a second, so that it can be ended."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:run_pass", Listener())


def signature_of(arguments: Sequence[object]) -> tuple[object, ...]:
    return tuple(map(numba.typeof, arguments))


def _introduce(routines: Routines) -> None:
    """Let Numba call the routines, which stay plain functions for Python."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    for routine, source in list(routines.items()):
        if not hasattr(routine, "_numba_type_"):
            compiled = _Dispatcher(source(), {}, options)
            vars(routine).update(_dispatcher=compiled, _numba_type_=compiled._numba_type_)


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Sequence[object], keywords: object) -> Any:
        # Otherwise a routine is compiled again for each constant that it is called with.
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)


class _NoCache(NullCache):  # type: ignore[misc]
    def __init__(self, on_miss: Callable[[bool], None]) -> None:
        self._on_miss = on_miss

    def load_overload(self, signature: object, context: object) -> None:
        self._on_miss(False)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """A cache that also notices changes to the routines compiled into a kernel."""

    def __init__(self, function: Function, on_miss: Callable[[bool], None]) -> None:
        super().__init__(function)
        self._on_miss = on_miss

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        sources = _checksum(self._py_func.__module__)
        return *super()._index_key(signature, codegen), sources, LANES, numba.config.BOUNDSCHECK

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
            self._on_miss(True)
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
    waiting, seen, total = [module], {module}, 0
    while waiting:
        checksum, imported = _checksum_and_imports(waiting.pop())
        total += checksum
        waiting += imported - seen
        seen |= imported
    return total


@functools.cache
def _checksum_and_imports(module: str) -> tuple[int, set[str]]:
    file = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if not file.is_file() or not _COMPILED.search(source := file.read_bytes()):
        return 0, set()
    return zlib.crc32(source), {
        name.decode()
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(parent + b"." + member for member in re.findall(rb"\w+", members)))
    }
