"""Values that wait in a temporary file, so that memory holds only those in use."""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from textcat.errors import DataError


class Spill:
    """A file without a name, which goes with its last value, or with a killed process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.raw.close)  # A full disk would refuse the buffer again.

    def write(self, value: object) -> "Spilled":
        return self.append(lambda file: pickle.dump(value, file, pickle.HIGHEST_PROTOCOL))

    def append(self, write: Callable[[IO[bytes]], object]) -> "Spilled":
        with self._lock:
            try:
                start = self._file.seek(0, os.SEEK_END)
                write(self._file)
                self._file.flush()
            except OSError as error:
                raise DataError(
                    f"Cannot keep the counted rows in {tempfile.gettempdir()}: {error.strerror}. "
                    "They take about six times the texts' size. Name a larger folder in TMPDIR."
                ) from None
            return Spilled(self, start, self._file.tell() - start)

    @contextmanager
    def at(self, start: int) -> Iterator[IO[bytes]]:
        with self._lock:
            self._file.seek(start)
            yield self._file


class Spilled:
    def __init__(self, spill: Spill, start: int, size: int) -> None:
        self._spill, self._start, self._size = spill, start, size

    def read(self) -> Any:
        with self._spill.at(self._start) as file:
            return pickle.load(file)

    def __sizeof__(self) -> int:
        return self._size  # By this, Dask runs a task where most of its arguments are.

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it goes to that one's disk."""
        with self._spill.at(self._start) as file:
            return _respilled, (file.read(self._size),)


def _respilled(pickled: bytes) -> Spilled:
    return Spill().append(lambda file: file.write(pickled))
