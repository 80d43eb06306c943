"""`textcat discover`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, progress_bar, say
from textcat.display.tables import clipped

_COLUMNS = "label", "description", "share", "covered", "predicted_label", "typical_texts"


def discover(
    pool: arguments.PoolPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A sheet in which to name the topics."),
    ] = None,
    n: Annotated[int | None, typer.Option("--n", "-n", help="The most topics.")] = None,
    model: arguments.ModelSoFar = None,
    encoder: arguments.PoolEncoder = None,
    text: arguments.TextColumns = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Group texts into topics, to find categories, or those that a model lacks."""
    from textcat.cli import pools
    from textcat.labelling.discover import Topics, discover
    from textcat.model.loading import load
    from textcat.readers.source import InputFile
    from textcat.writers.write import Format, write_table

    if output:
        Format.of(output)
        arguments.check_new_output(output)
    trained = load(model) if model else None
    file = InputFile(pool, sheet=sheet, encoding=encoding)
    with (
        pools.opened(file, text, trained.text_columns if trained else ()) as (texts, source),
        progress_bar() as progress,
    ):
        topics = discover(texts, n, model=trained, encoder=encoder, progress=progress)
    if output:
        rows = (
            [
                None,
                ", ".join(topic.terms),
                round(topic.share, 4),
                topic.covered and round(topic.covered, 4),
                topic.label,
                "\n".join(clipped(each, 1000) for each in topic.texts),
            ]
            for topic in topics
        )
        write_table(output, _COLUMNS, rows)
        say(f"Wrote {output}. Give a label to the topics you want, and pass it as --descriptions.")
    if as_json:
        numbered = (replace(each, rows=[source.numbers[at] for at in each.rows]) for each in topics)
        print_json(Topics(numbered).to_dict())
    else:
        print(topics)
