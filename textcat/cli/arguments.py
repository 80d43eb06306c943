"""Arguments that several commands share."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from textcat.cli.terminal import say
from textcat.data.corpus import Corpus, column_advice
from textcat.data.precedent import Precedent
from textcat.display.wording import listing
from textcat.errors import OptionError
from textcat.storage.s3 import S3Path, as_place

File = Annotated[str, typer.Argument(metavar="FILE", help="Labelled texts; - is standard input.")]
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A file from `textcat train`.")]
TextColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--text",
        metavar="COLUMN",
        help="The column of texts, if not the obvious one. Repeat to join several.",
    ),
]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="COLUMN", help="The column of labels, if not the obvious one."),
]
LabelSeparator = Annotated[
    str | None,
    typer.Option(
        "--label-separator", metavar="MARK", help="Between a cell's labels; none keeps it whole."
    ),
]
IdColumn = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column that names each row.")
]
TimeColumn = Annotated[
    str | None,
    typer.Option("--time", metavar="COLUMN", help="The column of each row's date, or false."),
]
GroupColumn = Annotated[
    str | None,
    typer.Option("--group", metavar="COLUMN", help="The column that says whose each row is."),
]
FieldColumns = Annotated[
    list[str] | None,
    typer.Option("--fields", metavar="COLUMNS", help="Further columns to learn from. Repeatable."),
]
LevelColumns = Annotated[
    list[str] | None,
    typer.Option("--levels", metavar="COLUMNS", help="The columns of a label's levels, top first."),
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="A sheet, a file in an archive, or a JSON list."),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The encoding of text files, such as cp1252."),
]
MovedEncoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="FOLDER", help="Where the model's encoder is, if it moved."),
]
PoolPath = Annotated[
    str, typer.Argument(metavar="POOL", help="Unlabelled texts; - is standard input.")
]
ModelSoFar = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="The model so far.")
]
PoolEncoder = Annotated[
    str | None,
    typer.Option(
        "--encoder", metavar="NAME", help="Tells which texts are alike; by default the model's."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def read_corpus(
    file: str,
    text: list[str] | None,
    label: list[str] | None,
    label_separator: str | None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    like: Precedent | None = None,
    time: str | None = "false",
    group: str | None = None,
    fields: list[str] | None = None,
    levels: list[str] | None = None,
) -> Corpus:
    """Read a labelled file, and say which columns were used.

    Those that the user does not name are chosen to match the model or corpus that it is `like`.
    """
    from textcat.readers.read import read_corpus, wanted_columns
    from textcat.readers.source import InputFile

    wanted = wanted_columns(text, label, id, time, group, fields, levels, label_separator)
    if like is not None:
        wanted = replace(wanted, like=like)
    corpus = read_corpus(InputFile(file, sheet=sheet, encoding=encoding), wanted)
    say_how_read(f"Read {len(corpus):,} texts", corpus, advises=like is None)
    return corpus


def say_how_read(what: str, corpus: Corpus, *, advises: bool) -> None:
    texts, labels = listing(corpus.text_columns or ["text"]), listing(corpus.label_columns)
    say(f"{what} from {texts}, labelled by {labels}.")
    for advice in column_advice(corpus) if advises else ():
        say(advice)


def check_new_output(output: Path) -> None:
    """Like `check_output`, for a sheet that a person fills in, and so must not be overwritten."""
    check_output(output, [])
    if output.is_file():
        raise OptionError(f"{output} exists, and may hold your labels. Choose another name.")


def check_output(name: str | Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` cannot be written or is also an input, before any work is done."""
    output = as_place(name)
    if isinstance(output, S3Path):
        if str(name).endswith("/") or not output.key:
            raise OptionError(f"{name} is a folder. Name a file to write.")
        if any(file and as_place(file) == output for file in inputs):
            raise OptionError(f"{output} is also an input, and would be lost. Choose another name.")
        try:
            output.files()
        except OSError as error:
            raise OptionError(f"Cannot write {output}: {error.strerror}.") from None
        return
    if "://" in str(name):
        raise OptionError(f"Cannot write {name}: of all addresses, only s3:// ones can be written.")
    if output.is_dir():
        raise OptionError(f"{output} is a folder. Name a file to write.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise OptionError(f"Cannot write {output}: its folder is missing or read-only.")
    for file in inputs:
        if file and output.is_file() and Path(file).exists() and output.samefile(file):
            raise OptionError(f"{output} is also an input, and would be lost. Choose another name.")
