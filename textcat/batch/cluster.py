"""Running the tasks of training and of scoring on a Dask cluster.

Dask places the tasks, moves their results, and runs again whatever a dead worker held.
"""

import logging
import pkgutil
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from operator import getitem
from queue import Empty, SimpleQueue
from typing import Any

from textcat.display.wording import listing, needs_extra
from textcat.errors import OptionError, TextcatError
from textcat.runtime.spill import Spilled
from textcat.runtime.workers import Arguments, Handle, TaskOutput, added, call_and_spill

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_WORKERS_TO_RETURN = 120
_SECONDS_BETWEEN_CHECKS = 2
_ADDED_AT_ONCE = 8


class LostSchedulerError(TextcatError):
    pass


def require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise OptionError(needs_extra("Working on Dask", "dask"))


@contextmanager
def connect(address: Any) -> Iterator["Cluster"]:
    """`address` is a scheduler's, or else a client of the caller's, which is left open."""
    require_dask()
    from distributed import Client

    if isinstance(address, Client):
        yield Cluster(address, address.scheduler.address)
        return
    # No scheduler is in this process, and to look for one Dask aims a socket at a public address.
    if not (isinstance(address, str) and address.strip()) or "inproc://" in address.lower():
        raise OptionError(
            "--dask needs the scheduler's network address, such as tcp://scheduler:8786."
        )
    # Dask logs tracebacks for what is reported here in a line.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise OptionError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, which looks "
            "like tcp://scheduler:8786, or start one with `dask scheduler`."
        ) from None
    with client:
        yield Cluster(client, address)


def current_client() -> Any:
    """Return the Dask client that the caller has made, if there is one."""
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        with self._scheduler():
            self._await_workers(_SECONDS_TO_CONNECT)
            self._require_textcat()
            self.most_tracks: int = max(2, sum(client.nthreads().values()))

    def share(self, value: object) -> Handle:
        """Return a task that gives `value` as `Spilled`, which Dask copies to each worker in need.

        Unlike scattered data, it can be made again when the workers that held it are dead.
        """
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(_itself, Spilled.of(value))

    def lazily(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Return the call as a `dask.delayed`, which `argument` may be too."""
        from dask import delayed, is_dask_collection

        if is_dask_collection(argument):
            return delayed(partial(function))(argument)
        return delayed(partial(function, argument))()

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        with self._scheduler():
            future = self._client.compute(self.lazily(function, argument))
        return self.result(future)

    def stream(
        self, task: Callable[[Any], TaskOutput], streams: Iterable[Any]
    ) -> Iterator[TaskOutput]:
        with self._scheduler():
            lazy = [self.lazily(partial(_for_each, task), stream) for stream in streams]
            results = deque(self._client.compute(lazy))
        returned = deque(self.submit(_returned_by_each, each) for each in results)
        while results:
            whole = results.popleft()
            for at, (said, stores) in enumerate(self.result(returned.popleft())):
                yield TaskOutput(
                    said, [self.submit(_stored_by, whole, at, n) for n in range(stores)]
                )

    def run(
        self,
        task: Callable[..., TaskOutput],
        calls: Iterable[Arguments],
        stores: int = 0,
        tick: Callable[[], None] = lambda: None,
    ) -> TaskOutput:
        returned, handles, finished = [], [], []
        for call in calls:
            whole = self.submit(partial(call_and_spill, task), *call)
            returned.append(self.submit(getitem, whole, 0))
            handles.append([self.submit(_stored, whole, number) for number in range(stores)])
            finished.append(self.submit(bool, whole))
        del call, whole
        while len(returned) > 1:
            starts = range(0, len(returned), _ADDED_AT_ONCE)
            returned = [self.submit(added, *returned[at : at + _ADDED_AT_ONCE]) for at in starts]
        for _ in self.as_they_end(finished):
            tick()
        return TaskOutput(self.result(returned[0]), handles)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._scheduler():
            return self._client.submit(function, *arguments, pure=False)

    def ask_all(self, function: Callable[[], object]) -> dict[str, object]:
        """Return each worker's answer, or its error."""
        with self._scheduler():
            return dict(self._client.run(function, on_error="return"))

    def as_they_end(self, futures: Sequence[Any]) -> Iterator[Any]:
        ended: SimpleQueue[Any] = SimpleQueue()
        with self._scheduler():
            for future in futures:
                future.add_done_callback(ended.put)
            for _ in futures:
                while True:
                    try:
                        future = ended.get(timeout=_SECONDS_BETWEEN_CHECKS)
                        break
                    except Empty:
                        self._await_workers(_SECONDS_FOR_WORKERS_TO_RETURN)
                yield future

    def result(self, future: Any) -> Any:
        """Wait for a task, for as long as there are workers, and return its result or raise."""
        from distributed import KilledWorker

        with self._scheduler():
            while future.status != "error":
                try:
                    return future.result(timeout=_SECONDS_BETWEEN_CHECKS)
                except Exception as error:
                    if future.status == "error":
                        break
                    if not isinstance(error, TimeoutError):
                        raise
                    self._await_workers(_SECONDS_FOR_WORKERS_TO_RETURN)
            failure = future.exception()
        if isinstance(failure, KilledWorker):
            raise TextcatError(
                "Each worker that tried it died. Give the workers more memory, or split the parts."
            )
        raise failure

    def _await_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._has_workers():
            if time.monotonic() > deadline:
                raise OptionError(
                    f"The Dask scheduler at {self._address} has no workers, or none with memory "
                    f"to spare. Start some with `dask worker {self._address}`, and run this again."
                )
            time.sleep(0.2)

    def _has_workers(self) -> bool:
        if self._client.status != "running":
            raise ConnectionError
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return any(worker["status"] != "paused" for worker in workers)

    def _require_textcat(self) -> None:
        """Raise unless textcat is on every worker, and on the scheduler, which unpickles tasks."""
        probe = pkgutil.resolve_name, f"{__name__}:__name__"
        answers = self._client.run(*probe, on_error="return")
        try:
            self._client.run_on_scheduler(*probe)
        except (ImportError, AttributeError) as error:
            answers[self._address] = error
        # An older release has the package, but not this module.
        missing = ImportError | AttributeError
        if lacking := sorted(at for at, answer in answers.items() if isinstance(answer, missing)):
            raise OptionError(
                f"This release of textcat is not installed at {listing(lacking)}. "
                + needs_extra("The Dask scheduler, like every worker,", "dask")
            )

    @contextmanager
    def _scheduler(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError):
            raise LostSchedulerError(f"Lost the Dask scheduler at {self._address}.") from None


def _itself(value: object) -> object:
    return value


def _for_each(task: Callable[[Any], TaskOutput], stream: Iterable[Any]) -> list[TaskOutput]:
    return [call_and_spill(task, item) for item in stream]


def _returned_by_each(results: Sequence[TaskOutput]) -> list[tuple[Any, int]]:
    return [(result.returned, len(result.stored)) for result in results]


def _stored(result: TaskOutput, number: int) -> Any:
    return result.stored[number]


def _stored_by(results: Sequence[TaskOutput], at: int, number: int) -> Any:
    return results[at].stored[number]
