"""Take a server's disk space away, ask it for things, and give the space back."""

import errno
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.faults.requests import QUESTION, training
from benchmarks.servers import PATIENCE, Reply, Server, serve, until

_DISK_MB = 32
# The database's log stays under this in so short a run, and a model of the sample does not.
_FILE_LIMIT = 400_000


@dataclass(frozen=True)
class Step:
    what: str
    expected: int
    status: int
    detail: str


def fill_the_disk(disk: Path) -> tuple[str, list[Step]]:
    """How the space was limited, and what the service answered."""
    with _small_disk(disk) as mounted, serve(data=disk / "data") as server:
        space = _Filler(disk) if mounted else _FileLimit(server)
        return space.description, list(_steps(server, space))


@contextmanager
def _small_disk(folder: Path) -> Iterator[bool]:
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_MB}m", "tmpfs", str(folder)]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        yield False
        return
    try:
        yield True
    finally:
        subprocess.run(["umount", str(folder)], check=True)


class _Filler:
    description = f"a tmpfs of {_DISK_MB} MB, filled to the last byte"

    def __init__(self, disk: Path) -> None:
        self._file = disk / "filler"

    def take(self) -> None:
        with self._file.open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 16))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def give_back(self) -> None:
        self._file.unlink()


class _FileLimit:
    description = f"files limited to {_FILE_LIMIT:,} bytes by RLIMIT_FSIZE"

    def __init__(self, server: Server) -> None:
        self._process = psutil.Process(server.process.pid)
        self._before = self._process.rlimit(psutil.RLIMIT_FSIZE)

    def take(self) -> None:
        for process in (self._process, *self._process.children(recursive=True)):
            process.rlimit(psutil.RLIMIT_FSIZE, (_FILE_LIMIT, self._before[1]))

    def give_back(self) -> None:
        for process in (self._process, *self._process.children(recursive=True)):
            process.rlimit(psutil.RLIMIT_FSIZE, self._before)


def _steps(server: Server, space: _Filler | _FileLimit) -> Iterator[Step]:
    train, question = f"/train?wait={PATIENCE}", {"model": "m", "text": QUESTION}
    server.expect("POST", train, training("m"))
    model = server.expect("GET", "/models/m/file").content
    server.expect("PUT", "/models/m/file", model)

    job_id = server.expect("POST", "/train?wait=0", training("m", 1, slow=True)).json["id"]
    until(server.children)
    space.take()
    error = server.finished(job_id)["error"] or {"status": 201, "detail": ""}
    yield Step("A training that was running", 507, error["status"], error["detail"])
    yield _step("A new training", 507, server.send("POST", train, training("m", 2)))
    yield _step("An import", 507, server.send("PUT", "/models/m/file", model))
    yield _step("A rollback", 200, server.send("PUT", "/models/m/active", {"version": 1}))
    yield _step("Deleting a version", 204, server.send("DELETE", "/models/m/versions/2"))

    space.take()  # and with it the reserve that the service has let go
    yield _step(
        "An import, with the reserve gone", 507, server.send("PUT", "/models/m/file", model)
    )
    yield _step("Classifying", 200, server.send("POST", "/classify", question))

    space.give_back()
    yield _step("A training once there is room", 201, server.send("POST", train, training("m", 3)))
    yield _step(
        "Classifying with it", 200, server.send("POST", "/classify", question | {"version": 3})
    )


def _step(what: str, expected: int, reply: Reply) -> Step:
    return Step(what, expected, reply.status, reply.json["detail"] if reply.status >= 400 else "")
