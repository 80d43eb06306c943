"""Arguments that several commands share."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from textcat.cli.terminal import say
from textcat.data.corpus import Corpus
from textcat.display.wording import listing
from textcat.errors import OptionError

File = Annotated[str, typer.Argument(metavar="FILE", help="Labelled texts; - is standard input.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `textcat train`.")]
TextColumns = Annotated[
    list[str] | None,
    typer.Option("--text", metavar="COLUMN", help="The column of texts. Repeat to join several."),
]
LabelColumns = Annotated[
    list[str] | None, typer.Option("--label", metavar="COLUMN", help="The column of labels.")
]
IdColumn = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column that names each row.")
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="A workbook's sheet, or a file in an archive."),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The encoding of text files, such as cp1252."),
]
MovedEncoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="FOLDER", help="Where the model's encoder is, if it moved."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def read_corpus(
    file: str,
    text: list[str] | None,
    label: list[str] | None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    trained_on: Sequence[str] = (),
    known_labels: Collection[str] = (),
) -> Corpus:
    """Read a labelled file, and say which columns were used.

    Without `text`, a model's `trained_on` columns are taken if the file has them all.
    """
    from textcat.readers.read import read_corpus
    from textcat.readers.source import InputFile, rereadable
    from textcat.readers.unlabelled import has_columns

    with rereadable(InputFile(file, sheet=sheet, encoding=encoding)) as input_file:
        if trained_on and not text and has_columns(input_file, trained_on):
            text = list(trained_on)
        corpus = read_corpus(input_file, text, label, id, known_labels)
    say(
        f"Read {len(corpus):,} texts from {listing(corpus.text_columns)}, "
        f"labelled by {listing(corpus.label_columns)}."
    )
    return corpus


def check_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` cannot be written or is also an input, before any work is done."""
    if output.is_dir():
        raise OptionError(f"{output} is a folder. Name a file to write.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise OptionError(f"Cannot write {output}: its folder is missing or read-only.")
    for file in inputs:
        if file and output.is_file() and Path(file).exists() and output.samefile(file):
            raise OptionError(f"{output} is also an input, and would be lost. Choose another name.")
