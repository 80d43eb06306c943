"""Real `dask scheduler` and `dask worker` processes on loopback, for benchmarks and tests."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Without a host, Dask listens everywhere, and aims a socket at a public address to learn its own.
_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not come true in {seconds} seconds")
        time.sleep(0.01)


class DaskCluster:
    """Its processes run in `folder`, and log there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[subprocess.Popen] = []

    def __enter__(self) -> "DaskCluster":
        from distributed import Client

        contact = self._folder / "scheduler.json"
        try:
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
            wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
            self.address = json.loads(contact.read_text())["address"]
            self.client = Client(self.address, set_as_default=False)
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.client.close()
        finally:
            self._stop()

    def add_worker(self, *options: object) -> subprocess.Popen:
        """One thread, and no nanny to bring it back once it is killed."""
        alone = "--nthreads", "1", "--no-nanny", "--local-directory", self._folder
        return self._start("worker", self.address, *alone, *options)

    def await_workers(self, count: int) -> None:
        wait_until(lambda: len(self.client.nthreads()) == count)

    def _start(self, *arguments: object) -> subprocess.Popen:
        command = [Path(sys.executable).with_name("dask"), *map(str, arguments), *_LOOPBACK]
        with (self._folder / "dask.log").open("ab") as log:
            process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def _stop(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
