"""Decorators for hot loops, which Numba compiles when they are first needed.

A `kernel` is called from Python. It releases the GIL, so plain threads run it in parallel, and its
machine code is cached on disk. A `routine` is called only from kernels and is compiled into them.
Neither checks indices: arrays that come from a file are validated before they get here.

A `deferred_kernel` runs its source as plain Python until there is work enough to pay for machine
code. Both ways must give the same bits. So where Numba would widen a number and NumPy would not, as
with a float times a float32, the source widens it itself.
"""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from textcat.runtime import machine_code
from textcat.runtime.machine_code import Deferred

Function = TypeVar("Function", bound=Callable[..., Any])

_ROUTINES: dict[Callable[..., Any], Callable[[], Callable[..., Any]]] = {}
"""Each routine, and what gives the function that is compiled for it."""


def kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, None))


def deferred_kernel(seconds: Callable[..., float]) -> Callable[[Function], Function]:
    """`seconds` takes the kernel's arguments, and estimates their time in plain Python."""

    def defer(function: Function) -> Function:
        return cast(Function, _Kernel(function, seconds))

    return defer


def routine(function: Function) -> Function:
    _ROUTINES[function] = lambda: function
    return function


def compiled_as(substitute: Callable[[], Callable[..., Any]]) -> Callable[[Function], Function]:
    """Mark a routine in NumPy, in whose place kernels are compiled with `substitute()`."""

    def mark(function: Function) -> Function:
        _ROUTINES[function] = substitute
        return function

    return mark


def specialised(compiled: Function, *example: object) -> Function:
    """Return the kernel compiled for exactly the types of `example`, which callers must keep to.

    Working out its arguments' types takes Numba longer than scoring a short text does.
    """
    return cast(Function, cast(_Kernel, compiled).compiled_for(*example))


class _Kernel:
    def __init__(self, function: Callable[..., Any], seconds: Callable[..., float] | None) -> None:
        update_wrapper(self, function)
        self._function, self._seconds = function, seconds
        self._call = self._call_without_numba
        self._deferred: dict[object, Deferred[Callable[..., Any]]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)

    def compiled_for(self, *arguments: Any) -> Any:
        with machine_code.compiler_lock():
            return self._dispatcher.compile(machine_code.compiler().signature_of(arguments))

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees this kernel when another calls it."""
        return self._dispatcher._numba_type_

    @property
    def _dispatcher(self) -> Any:
        # Not a cached_property, whose lock in Python 3.11 could deadlock with the compiler's.
        if "_made" not in vars(self):
            made = machine_code.compiler().dispatcher(
                self._function, _ROUTINES, self._choose, machine_code.before_compiling
            )
            vars(self).setdefault("_made", made)
        return vars(self)["_made"]

    def _call_without_numba(self, *arguments: Any) -> Any:
        if self._seconds and not machine_code.is_worth_loading(self._seconds(*arguments)):
            return self._interpret(*arguments)
        self._call = self._dispatcher
        return self._call(*arguments)

    def _choose(self, *arguments: Any) -> Any:
        """Return what to call with arguments for whose types there is no machine code yet."""
        if self._seconds is None:
            return self.compiled_for(*arguments)
        signature = machine_code.compiler().signature_of(arguments)
        deferred = self._deferred.setdefault(
            signature, Deferred(partial(self._dispatcher.compile, signature))
        )
        return deferred.get_if_worthwhile(self._seconds(*arguments)) or self._interpret

    def _interpret(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # Hashes overflow on purpose.
            return self._function(*arguments)
