"""A command's pool: streamed from its file, with its embeddings kept beside that between rounds."""

from array import array
from collections.abc import Iterator, MutableSequence, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textcat.cli.terminal import say, warn
from textcat.display.wording import listing
from textcat.features.encoder.cache import pool_embeddings
from textcat.readers.pool import open_pool
from textcat.readers.source import InputFile
from textcat.storage.atomic import replacing


class PoolSource(NamedTuple):
    text_columns: Sequence[str]
    numbers: MutableSequence[int]
    """The row in the file of each text so far."""


@contextmanager
def opened(
    file: InputFile, text: Sequence[str] | None, usual: Sequence[str] = ()
) -> Iterator[tuple[Iterator[str], PoolSource]]:
    """Yield the texts, for one pass, and where they came from."""
    kept = Path(f"{file.name}.embeddings") if Path(file.name).is_file() else None
    with (
        pool_embeddings.carried_over(kept, partial(_keep, kept)),
        open_pool(file, text or (), usual=usual) as pool,
    ):
        source = PoolSource(pool.text_columns, array("q"))

        def texts() -> Iterator[str]:
            for row in pool.rows:
                source.numbers.append(row.number)
                yield row.text
            columns = listing(source.text_columns)
            say(f"Read {len(source.numbers):,} unlabelled texts from {columns}.")
            for note in pool.notes:
                warn(note)

        yield texts(), source


def _keep(path: Path | None, embeddings: bytes) -> None:
    if path is None:
        return
    try:
        with replacing(path) as stream:
            stream.write(embeddings)
        say(f"Kept their embeddings in {path}, for later rounds. It can be deleted.")
    except OSError as error:
        warn(f"Cannot write {path}: {error.strerror}. Each round will embed the texts again.")
