"""Write a table in the format that a file's name asks for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textcat.errors import OptionError
from textcat.storage.atomic import replacing
from textcat.writers.cells import Rows
from textcat.writers.delimited import write_csv
from textcat.writers.workbook import write_xlsx

Writer = Callable[[BinaryIO, Sequence[str], Rows], None]

_WRITERS: dict[str, Writer] = {".csv": write_csv, ".xlsx": write_xlsx}


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """`rows` are taken one at a time. A file already there stays whole until the new one is."""
    write = writer_for(path)
    with output_file(path) as stream:
        write(stream, columns, rows)


def writer_for(path: Path) -> Writer:
    if writer := _WRITERS.get(path.suffix.lower()):
        return writer
    raise OptionError(
        f"Cannot tell which format {path} should have. End its name in {' or '.join(_WRITERS)}."
    )


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """Like `replacing`, for a path that a user chose and can mend."""
    try:
        with replacing(path) as stream:
            yield stream
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
