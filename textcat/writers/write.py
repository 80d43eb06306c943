"""Write a table in the format that a file's name asks for."""

import gzip
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, cast

from textcat.data.corpus import Cell
from textcat.display.wording import needs_extra
from textcat.errors import OptionError
from textcat.storage.atomic import replacing
from textcat.storage.s3 import Place
from textcat.writers.cells import Rows
from textcat.writers.controls import Escaping
from textcat.writers.delimited import reversibly, write_csv
from textcat.writers.json_records import write_json_array, write_json_lines
from textcat.writers.workbook import check_row_count, write_xlsx

_KINDS = ("csv", "tsv", "xlsx", "jsonl", "ndjson", "json", "parquet")
_GZIP_LEVEL = 4


@dataclass(frozen=True)
class Format:
    kind: str
    gzipped: bool
    csv_delimiter: str = ","
    reversible: bool = False
    """Whether every cell must come back as it was, so that none is cut or changed for good."""

    @classmethod
    def of(cls, name: str | Path) -> "Format":
        """Return the format that a file's name, or an extension alone, asks for."""
        whole = str(name).lower()
        kind = whole.removesuffix(".gz").rpartition(".")[2]
        if kind not in _KINDS:
            raise OptionError(
                f"Cannot tell which format {name} should have. "
                f"End its name in .{', .'.join(_KINDS[:-1])} or .{_KINDS[-1]}."
            )
        if kind == "parquet" and not find_spec("pyarrow"):
            raise OptionError(needs_extra("Writing Parquet", "parquet"))
        if whole.endswith(".xlsx.gz"):
            raise OptionError(f"An xlsx file is compressed already. Drop the .gz from {name}.")
        return cls(kind, whole.endswith(".gz"))

    @property
    def has_lists(self) -> bool:
        return self.kind not in ("csv", "tsv", "xlsx")

    def check_size(self, rows: int) -> None:
        if self.kind == "xlsx":
            check_row_count(rows)

    def write(
        self,
        stream: BinaryIO,
        columns: Sequence[str],
        rows: Rows,
        sample_cells: Mapping[str, Cell] | None = None,
        *,
        may_cut: bool = True,
    ) -> None:
        """Write a table to `stream`.

        A column named in `sample_cells` has the type of that cell, whatever its rows hold.
        Without `may_cut`, a text too long for the format is an error.
        """
        if self.reversible and self.kind in ("csv", "tsv"):
            rows = ([*map(reversibly, row)] for row in rows)
        with self.opened(stream) as output:
            match self.kind:
                case "csv":
                    write_csv(output, columns, rows, self.csv_delimiter)
                case "tsv":
                    write_csv(output, columns, rows, "\t")
                case "xlsx":
                    write_xlsx(output, columns, rows, may_cut and not self.reversible)
                case "json":
                    write_json_array(output, columns, rows)
                case "parquet":
                    from textcat.writers.parquet import write_parquet

                    write_parquet(output, columns, rows, sample_cells)
                case _:
                    write_json_lines(output, columns, rows)

    @contextmanager
    def opened(self, stream: BinaryIO) -> Iterator[BinaryIO]:
        """Yield the stream to write to, which compresses, or keeps a terminal safe."""
        if stream.isatty():
            if self.gzipped or self.kind in ("xlsx", "parquet"):
                raise OptionError("A terminal cannot show that format. Write to a file.")
            yield cast("BinaryIO", Escaping(stream))
        elif self.gzipped:
            # With no name or time in it, the same table gives the same bytes.
            with io.BufferedWriter(gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0)) as packed:
                yield cast("BinaryIO", packed)
        else:
            yield stream


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Write a table to `path`, a row at a time, in the format that its name asks for.

    A file already there stays whole until the new one is.
    """
    format = Format.of(path)
    with output_file(path) as stream:
        format.write(stream, columns, rows)


@contextmanager
def output_file(path: Place) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path`, as `replacing` does, but raise an OptionError.

    It is for a path that a user chose and can mend.
    """
    try:
        with replacing(path) as stream:
            yield stream
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
