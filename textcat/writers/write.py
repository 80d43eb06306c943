"""Write a table in the format that a file's name asks for."""

import gzip
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, cast

from textcat.data.corpus import Cell
from textcat.display.wording import needs_extra
from textcat.errors import OptionError
from textcat.storage.atomic import replacing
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
        original: Path | None = None,
        sample_cells: Mapping[str, Cell] | None = None,
    ) -> None:
        """Write a table to `stream`.

        Rows copied from an `original` file keep its types, and are never cut to fit.

        A column named in `sample_cells` has the type of that cell, whatever its rows hold.
        """
        if self.reversible and self.kind in ("csv", "tsv"):
            rows = ([*map(reversibly, row)] for row in rows)
        with ExitStack() as stack:
            if stream.isatty():
                if self.gzipped or self.kind in ("xlsx", "parquet"):
                    raise OptionError("A terminal cannot show that format. Write to a file.")
                stream = cast("BinaryIO", Escaping(stream))
            elif self.gzipped:
                # With no name or time in it, the same table gives the same bytes.
                packed = gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0)
                stream = cast("BinaryIO", stack.enter_context(io.BufferedWriter(packed)))
            match self.kind:
                case "csv":
                    write_csv(stream, columns, rows, self.csv_delimiter)
                case "tsv":
                    write_csv(stream, columns, rows, "\t")
                case "xlsx":
                    write_xlsx(
                        stream, columns, rows, may_cut=original is None and not self.reversible
                    )
                case "json":
                    write_json_array(stream, columns, rows)
                case "parquet":
                    from textcat.writers.parquet import write_parquet

                    write_parquet(stream, columns, rows, original, sample_cells)
                case _:
                    write_json_lines(stream, columns, rows)


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Write a table to `path`, a row at a time, in the format that its name asks for.

    A file already there stays whole until the new one is.
    """
    format = Format.of(path)
    with output_file(path) as stream:
        format.write(stream, columns, rows)


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path`, as `replacing` does, but raise an OptionError.

    It is for a path that a user chose and can mend.
    """
    try:
        with replacing(path) as stream:
            yield stream
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
