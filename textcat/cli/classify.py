"""`textcat classify`"""

import os
import sys
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.scored_files import score_many_parts, score_one_file
from textcat.cli.standard_input import arriving_lines
from textcat.cli.terminal import print_json, warn
from textcat.display.tables import printable
from textcat.errors import OptionError
from textcat.model.prediction import Prediction, evidence


def classify(
    model_path: arguments.ModelPath,
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="Without any, each line of standard input."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option(
            "--input",
            "-i",
            metavar="FILE",
            help="Score this file, or the parts that a quoted glob names; - is standard input.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The scored file: .csv, .tsv, .xlsx, .jsonl, .json or .parquet; .gz compresses. "
            "For parts, a folder.",
        ),
    ] = None,
    dask: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Score the parts on this Dask scheduler's workers."),
    ] = None,
    text_columns: arguments.TextColumns = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    fields: Annotated[
        list[str] | None,
        typer.Option("--fields", metavar="NAME=VALUE", help="A field of every text. Repeatable."),
    ] = None,
    within: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL", help="Choose only among these labels or branches. Repeatable."
        ),
    ] = None,
    top_k: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show the N best labels.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what decided.")] = False,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Abstain below this, in place of the model's.")
    ] = None,
    encoder: arguments.MovedEncoder = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Print each text's label and confidence, a line for each. Or add them to a file's rows."""
    from textcat.model.loading import load

    if file is not None:
        from textcat.batch.parts import is_glob

        if texts and all(map(os.path.isfile, texts)):
            raise OptionError(
                "--input takes one file or one glob. Put a glob in quotes, so that the shell "
                "leaves it alone: --input 'parts/*.parquet'"
            )
        if texts or explain or top_k or fields or within:
            raise OptionError(
                "--input does not go with TEXT, --top-k, --explain, --fields or --within. Drop one."
            )
        output = None if output == "-" else output
        model = load(model_path, encoder=encoder)
        columns = text_columns or []
        # Reading and writing hold the GIL, for which scoring would wait 5 ms after each kernel.
        sys.setswitchinterval(3e-4)
        if dask is not None or is_glob(file):
            score_many_parts(
                model, file, output, dask, columns, sheet, encoding, min_confidence, as_json
            )
            return
        if output:
            arguments.check_output(output, [model_path, file])
        score_one_file(model, file, output, columns, sheet, encoding, min_confidence, as_json)
        return
    if output or text_columns or sheet or encoding or dask is not None:
        raise OptionError(
            "--output, --dask, --encoding, --text and --sheet are for a file. "
            "Name one with --input FILE."
        )
    model = load(model_path, encoder=encoder)
    if path := next(filter(os.path.isfile, texts or []), None):
        warn(f"Took {path!r} for a text. To classify that file's rows, put --input before it.")
    if bare := next((each for each in fields or [] if "=" not in each), None):
        raise OptionError(f"--fields cannot be {bare!r}. Write NAME=VALUE.")
    values = dict(each.split("=", 1) for each in fields or [])
    for batch in [texts] if texts else arriving_lines():
        for prediction in model.classify_many(
            batch,
            fields=[values] * len(batch),
            within=within or None,
            top_k=top_k or 3,
            explain=explain,
            min_confidence=min_confidence,
        ):
            if as_json:
                print_json(prediction.to_dict())
            else:
                _print_prediction(prediction, show_ranking=(top_k or 1) > 1)
        sys.stdout.flush()


def _print_prediction(prediction: Prediction, show_ranking: bool) -> None:
    answer = ", ".join(map(str, prediction.labels)) or f"(abstained: {prediction.reason})"
    confidence = [] if prediction.confidence is None else [f"{prediction.confidence:.3f}"]
    print(printable(answer), *confidence, sep="\t")
    for ranked in prediction.ranking if show_ranking else []:
        figure = ranked.raw_score if ranked.probability is None else ranked.probability
        print(f"  {figure:6.3f}  {printable(ranked.label)}")
    for reason in evidence(prediction.explanation) if prediction.explanation else []:
        print(f"  {reason.figure:>6}  {printable(reason.what)}")
