"""Run one function in a process of its own, at low priority.

Heavy work then takes neither the GIL nor the memory of the process that answers requests, and
can be stopped at any moment.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Generic, Self, TypeVar

import psutil

from textcat.hosting import Progress
from textcat_service import logs
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

Result = TypeVar("Result")

_CHECK_SECONDS = 0.25
_REQUEST_SLOTS = threading.BoundedSemaphore(2)


class ChildDiedError(ServiceError):
    """The process ended without an answer: it crashed, or was killed."""

    def __init__(self) -> None:
        super().__init__(503, "The process doing the work died, perhaps for lack of memory.")


class Child(Generic[Result]):
    """Runs a picklable `work(progress)` for the length of a `with` block, within limits."""

    stage: str | None = None
    progress = 0.0

    def __init__(self, work: Callable[[Progress], Result], settings: Settings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.max_job_seconds
        # A fork would copy the server's threads' locks in whatever state they are.
        context = multiprocessing.get_context("spawn")
        self._inbox, self._outbox = context.Pipe(duplex=False)
        self._process = context.Process(target=_main, args=(work, self._outbox))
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
            if self._inbox.poll(left):
                self._receive()
        if not self._results:
            self._check_limits()
        return bool(self._results)

    def result(self) -> Result:
        while not self.wait():
            pass
        return self._results[0]

    def _check_limits(self) -> None:
        settings = self._settings
        if time.monotonic() > self._deadline:
            what = "The job took too many seconds"
            raise ServiceError.over_limit(422, what, settings, "max_job_seconds")
        with suppress(psutil.NoSuchProcess):
            allowed = settings.max_job_memory
            if allowed and psutil.Process(self._process.pid).memory_info().rss > allowed:
                what = "The job took too many bytes of memory: send less data, or set max_terms"
                raise ServiceError.over_limit(507, what, settings, "max_job_memory")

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


def run_in_child(work: Callable[[Progress], Result], settings: Settings) -> Result:
    """Run `work` in a child process, and return its result, for a request that waits.

    Only a few run at once, so that many cannot use up memory.
    """
    with _REQUEST_SLOTS, Child(work, settings) as child:
        return child.result()


def _main(work: Callable[[Progress], object], outbox: Connection) -> None:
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
