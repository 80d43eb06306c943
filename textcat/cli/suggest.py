"""`textcat suggest`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import progress_bar, say
from textcat.errors import OptionError


def suggest(
    pool: arguments.PoolPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The sheet to label: .xlsx or .csv."),
    ] = None,
    n: Annotated[int, typer.Option("--n", "-n", help="How many texts.")] = 100,
    model: arguments.ModelSoFar = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Texts to leave out, as in an earlier sheet. Repeatable."
        ),
    ] = None,
    random: Annotated[
        bool, typer.Option("--random", help="Draw a fair sample, to measure a model on.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Seeds that draw.")] = 0,
    encoder: arguments.PoolEncoder = None,
    text: arguments.TextColumns = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
) -> None:
    """Write a sheet of the texts that are most worth labelling next."""
    from textcat.cli import pools
    from textcat.evaluation.findings_table import spelled
    from textcat.features.pool import LONGEST_READ, picked
    from textcat.labelling.suggest import suggest
    from textcat.model.loading import load
    from textcat.readers.pool import open_pool
    from textcat.readers.sheet_to_label import COLUMNS, RANDOM, SUGGESTED
    from textcat.readers.source import InputFile, rereadable
    from textcat.writers.write import Format, write_table

    if output:
        Format.of(output)
        arguments.check_new_output(output)
    trained = load(model) if model else None
    usual, done = trained.text_columns if trained else (), []
    for name in exclude or ():
        with open_pool(InputFile(name), usual=usual) as earlier:
            done += [row.text for row in earlier.rows]
    with (
        rereadable(InputFile(pool, sheet=sheet, encoding=encoding)) as file,
        pools.opened(file, text, usual) as (texts, _),
        progress_bar() as progress,
    ):
        positions = suggest(
            texts,
            n,
            model=trained,
            exclude=done,
            encoder=encoder,
            random=random,
            seed=seed,
            progress=progress,
        )
        with open_pool(file, text or (), usual=usual) as again:
            rows = picked(again.rows, positions)
        guesses = trained.predict([row.text for row in rows]) if trained else [[]] * len(rows)
    if not rows:
        raise OptionError(f"Every text of {pool} is labelled or excluded. Add texts to it.")
    drawn = RANDOM if random else SUGGESTED
    table = (
        [row.number, row.text[:LONGEST_READ], None, spelled(guess) or None, drawn]
        for row, guess in zip(rows, guesses, strict=True)
    )
    if output is None:
        Format.of("csv").write(sys.stdout.buffer, COLUMNS, table)
        return
    write_table(output, COLUMNS, table)
    say(f"Wrote {len(rows):,} texts to {output}. Fill in its column 'label', and train on it.")
