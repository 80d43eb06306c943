"""Run one function in a process of its own, at low priority.

Heavy work then takes neither the GIL nor the memory of the process that answers requests, and
can be stopped at any moment.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import psutil

from textcat.hosting import Progress, available_memory
from textcat_service import logs
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

Result = TypeVar("Result")

_CHECK_SECONDS = 0.25
_MEMORY_CHECK_SECONDS = 0.05
# A child is stopped while this much is left, since a container that runs out is killed whole.
_SPARE_MEMORY = 96 << 20
_REQUEST_SLOTS = threading.BoundedSemaphore(2)
_REQUEST_QUEUE = threading.BoundedSemaphore(64)
_STOPPING = threading.Event()

# Forking the server itself would copy its threads' locks in whatever state they are. A fork server
# has no threads and has done the imports, which take a second. Forking is unsafe on macOS.
_CONTEXT: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
_PRELOADED = ["textcat_service.preload"]


class ChildDiedError(ServiceError):
    """The process ended without an answer: it crashed, or was killed."""

    def __init__(self) -> None:
        super().__init__(503, "The process doing the work died, perhaps for lack of memory.")


class Child(Generic[Result]):
    """Runs a picklable `work(progress)` for the length of a `with` block, within limits."""

    stage: str | None = None
    progress = 0.0
    _next_memory_check = 0.0

    def __init__(
        self, work: Callable[[Progress], Result], settings: Settings, staging: Path
    ) -> None:
        """The process keeps its temporary files in `staging`, so a kill leaves none elsewhere."""
        self._settings = settings
        self._deadline = time.monotonic() + settings.max_job_seconds
        if sys.platform == "linux":
            _CONTEXT.set_forkserver_preload(_PRELOADED)
        self._inbox, self._outbox = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_main, args=(work, self._outbox, staging))
        self._results: list[Result] = []

    def __enter__(self) -> Self:
        self._process.start()
        # With the child as its only writer, the pipe ends when the child does.
        self._outbox.close()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._inbox.close()

    def wait(self) -> bool:
        """Wait briefly, and return whether the work is done. Raise a ServiceError if it failed."""
        deadline = time.monotonic() + _CHECK_SECONDS
        while not self._results and (left := deadline - time.monotonic()) > 0:
            if self._inbox.poll(min(left, _MEMORY_CHECK_SECONDS)):
                self._receive()
            if not self._results:
                self._check_limits()
        return bool(self._results)

    def result(self) -> Result:
        while not self.wait():
            _check_not_stopping()
        return self._results[0]

    def _check_limits(self) -> None:
        settings, now = self._settings, time.monotonic()
        if now > self._deadline:
            what = "The job took too many seconds"
            raise ServiceError.over_limit(422, what, settings, "max_job_seconds")
        if now < self._next_memory_check:  # Progress may be reported far more often.
            return
        self._next_memory_check = now + _MEMORY_CHECK_SECONDS / 2
        what = "The job took too many bytes of memory: send less data, or set max_terms"
        with suppress(psutil.NoSuchProcess):
            allowed = settings.max_job_memory
            if allowed and psutil.Process(self._process.pid).memory_info().rss > allowed:
                raise ServiceError.over_limit(507, what, settings, "max_job_memory")
        if available_memory() < _SPARE_MEMORY:
            raise ServiceError(507, f"{what}. The server's machine or container had no more.")

    def _receive(self) -> None:
        try:
            kind, content = self._inbox.recv()
        except (EOFError, OSError):
            raise ChildDiedError from None
        match kind:
            case "progress":
                self.stage, self.progress = content
            case "result":
                self._results.append(content)
            case "error":
                raise content


def run_in_child(work: Callable[[Progress], Result], settings: Settings, staging: Path) -> Result:
    """Run `work` in a child process, and return its result, for a request that waits.

    Two run at once, so that many cannot use up memory, and the queue for them is bounded.
    """
    with ExitStack() as stack:
        if not _REQUEST_QUEUE.acquire(blocking=False):
            raise ServiceError.busy("large requests")
        stack.callback(_REQUEST_QUEUE.release)
        while not _REQUEST_SLOTS.acquire(timeout=_CHECK_SECONDS):
            _check_not_stopping()
        stack.callback(_REQUEST_SLOTS.release)
        _check_not_stopping()
        return stack.enter_context(Child(work, settings, staging)).result()


def stop_requests() -> None:
    """End the work of all requests, running or waiting, since the process is about to exit."""
    _STOPPING.set()


def _check_not_stopping() -> None:
    if _STOPPING.is_set():
        raise ServiceError(503, "The server stopped before it could answer. Try again.")


def _main(work: Callable[[Progress], object], outbox: Connection, staging: Path) -> None:
    tempfile.tempdir = str(staging)
    # Ctrl-C reaches the whole process group, but the parent decides what becomes of the work.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logs.configure()
    _lower_priority()
    # When memory runs out, Linux then kills this process rather than the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    lock = threading.Lock()

    def send(kind: str, content: object) -> None:
        with lock:
            outbox.send((kind, content))

    try:
        send("result", work(lambda stage, share: send("progress", (stage, float(share)))))
    except Exception as error:
        send("error", ServiceError.of(error))


def _lower_priority() -> None:
    with suppress(psutil.AccessDenied):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(10)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
