"""Values that wait in temporary files, so that memory holds only those in use."""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any

from textcat.errors import DataError

_FULL = 128 << 20  # bytes; a file for each value would use up the process's open files

_lock = threading.Lock()
_newest: Callable[[], "_File | None"] = lambda: None  # noqa: E731


class _File:
    """A file without a name, which goes with its last value, or with a killed process."""

    def __init__(self) -> None:
        self.stream = tempfile.TemporaryFile()  # noqa: SIM115
        self.lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self.stream.raw.close)  # A full disk would refuse the buffer again.


class Spilled:
    def __init__(self, write: Callable[[IO[bytes]], object]) -> None:
        try:
            self._file = file = _file_with_room()
            with file.lock:
                self._start = file.stream.seek(0, os.SEEK_END)
                file.size = _FULL  # A file in which a write failed takes no other.
                write(file.stream)
                file.stream.flush()
                file.size = self._end = file.stream.tell()
        except OSError as error:
            raise DataError(
                f"Cannot keep the counted rows in {tempfile.gettempdir()}: {error.strerror}. "
                "They take about six times the texts' size. Name a larger folder in TMPDIR."
            ) from None

    @classmethod
    def of(cls, value: object) -> "Spilled":
        return cls(lambda stream: pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL))

    @classmethod
    def _of_pickled(cls, pickled: bytes) -> "Spilled":
        return cls(lambda stream: stream.write(pickled))

    def read(self) -> Any:
        with self._file.lock:
            self._file.stream.seek(self._start)
            return pickle.load(self._file.stream)

    def __sizeof__(self) -> int:
        return self._end - self._start  # By this, Dask runs a task where most of its arguments are.

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it goes to that one's disk."""
        with self._file.lock:
            self._file.stream.seek(self._start)
            return Spilled._of_pickled, (self._file.stream.read(self._end - self._start),)


def _file_with_room() -> _File:
    global _newest
    with _lock:
        if (file := _newest()) is None or file.size >= _FULL:
            _newest = weakref.ref(file := _File())
        return file
