"""The workers of a Dask cluster, as `score_parts` uses them."""

import logging
import os
import pickle
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from textcat.batch.bulk import Failure, Result, attempt
from textcat.display.wording import listing, needs_extra
from textcat.errors import OptionError, TextcatError
from textcat.model.model import Model, stages_of

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_WORKERS_TO_RETURN = 120
_SECONDS_BETWEEN_CHECKS = 2


def require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise OptionError(needs_extra("Scoring on Dask", "dask"))


def packed(model: Model) -> bytes:
    """Return the model pickled, for a Dask task that unpickles it and that all scoring depends on.

    Dask copies that task's result to each worker that needs it. Unlike scattered data, it can be
    made again when the workers that held it are dead. Dask fills the cores, so it gets one thread.
    """
    return pickle.dumps(Model(stages_of(model), threads=1))


@contextmanager
def connect(address: str, model: Model) -> Iterator["Cluster"]:
    require_dask()
    from distributed import Client

    # No scheduler is in this process, and to look for one Dask aims a socket at a public address.
    if not address.strip() or "inproc://" in address.lower():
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
        yield Cluster(client, address, model)


class Cluster:
    def __init__(self, client: Any, address: str, model: Model) -> None:
        self._client = client
        self._address = address
        with self._scheduler():
            self._await_workers(_SECONDS_TO_CONNECT)
            self._require_textcat()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._model = client.submit(pickle.loads, packed(model), pure=False)

    def require(self, files: Sequence[Path]) -> None:
        for file in files:
            with self._scheduler():
                answers = self._client.run(os.path.isfile, str(file), on_error="ignore")
            if blind := sorted(worker for worker, sees in answers.items() if not sees):
                raise OptionError(
                    f"{file} cannot be seen by the Dask workers {listing(blind)}. The parts and "
                    "the output must be on a file system that all mount at the same path."
                )

    def run(
        self, task: Callable[[str, Model], Result], names: Sequence[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        ended: SimpleQueue[Any] = SimpleQueue()
        with self._scheduler():
            pending = dict(zip(self._submitted(task, names), names, strict=True))
            for future in pending:
                future.add_done_callback(ended.put)
            while pending:
                try:
                    future = ended.get(timeout=_SECONDS_BETWEEN_CHECKS)
                    result = _result(future)
                except Empty:
                    self._await_workers(_SECONDS_FOR_WORKERS_TO_RETURN)
                except TimeoutError:  # its worker died with the result, so it is being run again
                    future.add_done_callback(ended.put)
                    self._await_workers(_SECONDS_FOR_WORKERS_TO_RETURN)
                else:
                    yield pending.pop(future), result
                    future.release()

    def _submitted(self, task: Callable[[str, Model], Result], names: Sequence[str]) -> Any:
        call = partial(attempt, task)
        return self._client.map(call, names, model=self._model, key="textcat", pure=False)

    def _await_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._has_workers():
            if time.monotonic() > deadline:
                raise OptionError(
                    f"The Dask scheduler at {self._address} has no workers. "
                    f"Start some with `dask worker {self._address}`, and run this again."
                )
            time.sleep(0.2)

    def _has_workers(self) -> bool:
        if self._client.status != "running":
            raise ConnectionError
        return bool(self._client.nthreads())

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
            raise TextcatError(
                f"Lost the Dask scheduler at {self._address}. "
                "Finished parts are kept: run this again to score the rest."
            ) from None


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result(timeout=_SECONDS_BETWEEN_CHECKS)
    except KilledWorker:
        return Failure("Each worker that tried it died. Give the workers more memory, or split it.")
    except (OSError, CancelledError):
        raise
    except Exception as error:  # such as no memory for the model
        return Failure(f"{type(error).__name__}: {error}")
