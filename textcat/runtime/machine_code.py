"""When answering moves from plain Python to machine code.

Loading cached code takes a third of a second, and compiling it several. Each is paid for once plain
Python has taken about as long, so no amount of work takes much over twice the time that it could.
The compiler runs in a thread, for which a call waits no longer than plain Python would take.
"""

import functools
import logging
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from textcat.errors import TextcatError

Made = TypeVar("Made")

_COMPILING = "textcat-compiler"
_NO_FOLDER = "No folder can keep compiled code: set NUMBA_CACHE_DIR to a writable one."


@dataclass
class _State:
    load_after: float = 0.3
    """Numba is imported after so many seconds of plain Python in the whole process."""
    compile_after: float = 2.0
    """A kernel is compiled after so many seconds of its own."""
    waits: bool = False
    interpreted: float = 0.0
    compiler: Any = None
    may_compile: bool = True
    is_abandoned: bool = False
    must_keep: bool = False
    threads: list[threading.Thread] = field(default_factory=list)


class _NotCachedError(Exception):
    pass


_state = _State()
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child would inherit the compiler's locks without it.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def expect_much_work(*, wait: bool = False) -> None:
    """From now on, load or compile each kernel at its first call, and if asked, `wait` for it."""
    _state.load_after = _state.compile_after = 0
    _state.waits |= wait


def compiler() -> Any:
    """Return the module that imports Numba."""
    if _state.compiler is None:
        if not _is_installed():
            raise TextcatError("This needs Numba. Install textcat with its dependencies.")
        with _lock:
            if _state.compiler is None:
                module = import_module("textcat.runtime.compiler")
                module.call_between_passes(_check_for_exit)
                _state.compiler = module
    return _state.compiler


def require_cache() -> None:
    """From now on, raise rather than compile a kernel that cannot be kept for later runs."""
    _state.must_keep = True


def abandon_compiling() -> None:
    """Let the process exit without finishing the kernel that is being compiled."""
    _state.is_abandoned = True


def is_compiling() -> bool:
    """Whether some kernel runs as plain Python while its machine code is being made."""
    return any(map(threading.Thread.is_alive, _state.threads))


def is_worth_loading(seconds: float) -> bool:
    """Count so much more work in plain Python, and return whether Numba is now imported."""
    if _state.compiler is None:
        _state.interpreted += seconds
        if _state.interpreted >= _state.load_after and _is_installed():
            with suppress(TimeoutError), compiler_lock(seconds):
                compiler()
    return _state.compiler is not None


@contextmanager
def compiler_lock(patience: float = math.inf) -> Iterator[None]:
    """Wait until no other thread loads or compiles. Raise TimeoutError after `patience` seconds."""
    if not _lock.acquire(timeout=-1 if _state.waits or patience == math.inf else patience):
        raise TimeoutError
    try:
        yield
    finally:
        _lock.release()


def before_compiling(is_kept: bool) -> None:
    """Called by the cache when it lacks a kernel. `is_kept` says whether it can be written to."""
    if not _state.may_compile:
        raise _NotCachedError
    if _state.must_keep and not is_kept:
        raise TextcatError(_NO_FOLDER)
    if not is_kept or not (_state.waits or threading.current_thread().name == _COMPILING):
        _announce(is_kept)


class Deferred(Generic[Made]):
    """Something that needs machine code, and is made once that pays."""

    def __init__(self, make: Callable[[], Made]) -> None:
        self.made: Made | None = None
        self._make = make
        self._seconds = 0.0
        self._is_uncached = False
        self._thread: threading.Thread | None = None
        self._process = 0

    def get_if_worthwhile(self, seconds: float) -> Made | None:
        """Return it, or None if the caller should spend `seconds` in plain Python once more."""
        self._seconds += seconds
        if _state.waits:
            self._compile()
        if self.made is None and not self._is_uncached and _state.compiler:
            self._load(seconds)
        if self.made is None and self._is_uncached and self._seconds >= _state.compile_after:
            if self._thread is None or self._process != os.getpid():  # A fork keeps no thread.
                thread = threading.Thread(target=self._compile, name=_COMPILING, daemon=False)
                thread.start()
                self._thread, self._process = thread, os.getpid()
                _state.threads = [*filter(threading.Thread.is_alive, _state.threads), thread]
            # Waiting also leaves the GIL to the compiler, which a busy caller would starve.
            self._thread.join(seconds)
        return self.made

    def _load(self, patience: float) -> None:
        with suppress(TimeoutError), compiler_lock(patience):
            _state.may_compile = False
            try:
                self.made = self._make()
            except _NotCachedError:
                self._is_uncached = True
            finally:
                _state.may_compile = True

    def _compile(self) -> None:
        with compiler_lock():
            if self.made is None and _is_program_running():
                self.made = self._make()


def _is_program_running() -> bool:
    """Whether the program goes on. Its exit has to wait for a kernel that is being compiled."""
    others = (each for each in threading.enumerate() if each.name != _COMPILING)
    main = threading.main_thread()  # In a pool's worker it can be a daemon.
    return any(each.is_alive() and (each is main or not each.daemon) for each in others)


def _check_for_exit() -> None:
    """End a compilation that holds up an interrupted program. Any other saves the next run time."""
    if threading.current_thread().name == _COMPILING and not _is_program_running():
        if _state.is_abandoned or hasattr(sys, "last_value"):  # It is set by an uncaught exception.
            raise SystemExit
        _announce_wait()


@functools.cache
def _announce_wait() -> None:
    logging.getLogger("textcat").warning(
        "textcat is finishing some compiling before it exits, so that later runs are quick."
    )


@functools.cache
def _is_installed() -> bool:
    return find_spec("numba") is not None


@functools.cache
def _announce(is_kept: bool) -> None:
    later = (
        "Later runs reuse it, and `textcat warm` compiles the rest ahead of time."
        if is_kept
        else _NO_FOLDER
    )
    logging.getLogger("textcat").warning(
        "textcat is compiling the code for this work, which takes some seconds. %s", later
    )
