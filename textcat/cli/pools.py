"""A command's pool: streamed from its file, with its embeddings kept beside that between rounds."""

from array import array
from collections.abc import Iterator, MutableSequence, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from textcat.cli.terminal import say, warn
from textcat.display.wording import listing
from textcat.features.encoder.cache import pool_embeddings
from textcat.readers.pool import open_pool
from textcat.readers.source import InputFile
from textcat.storage.atomic import replacing


class Read(NamedTuple):
    text_columns: Sequence[str]
    numbers: MutableSequence[int]
    """The row in the file of each text so far."""


@contextmanager
def opened(
    file: InputFile, text: Sequence[str] | None, usual: Sequence[str] = ()
) -> Iterator[tuple[Iterator[str], Read]]:
    """Yield the texts, for one pass, and where they came from."""
    kept = Path(f"{file.name}.embeddings") if Path(file.name).is_file() else None
    if kept and kept.is_file():
        with suppress(OSError):
            pool_embeddings.take_up(kept.read_bytes())
    before = pool_embeddings.additions
    with open_pool(file, text or (), usual=usual) as pool:
        read = Read(pool.text_columns, array("q"))

        def texts() -> Iterator[str]:
            for row in pool.rows:
                read.numbers.append(row.number)
                yield row.text
            say(f"Read {len(read.numbers):,} unlabelled texts from {listing(read.text_columns)}.")
            for note in pool.notes:
                warn(note)

        yield texts(), read
    if kept and pool_embeddings.additions > before:
        try:
            with replacing(kept) as stream:
                stream.write(pool_embeddings.to_bytes())
            say(f"Kept their embeddings in {kept}, for later rounds. It can be deleted.")
        except OSError as error:
            warn(f"Cannot write {kept}: {error.strerror}. Each round will embed the texts again.")
