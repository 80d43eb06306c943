"""`textcat classify`"""

import codecs
import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import print_json, printable, say
from textcat.errors import DataError
from textcat.prediction import Explanation, Prediction
from textcat.texts import LONGEST_TEXT

_SHOWN_REASONS = 8


def classify(
    model_path: arguments.ModelPath,
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="Without any, each line of standard input."),
    ] = None,
    top_k: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show the N best labels.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what decided.")] = False,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Abstain below this, in place of the model's.")
    ] = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Print each text's label and confidence, a line for each."""
    from textcat.model import load

    model = load(model_path)
    for batch in [texts] if texts else _lines_of_standard_input():
        for prediction in model.classify_many(
            batch, top_k=top_k or 3, explain=explain, min_confidence=min_confidence
        ):
            if as_json:
                print_json(prediction.to_dict())
            else:
                _print_prediction(prediction, show_ranking=(top_k or 1) > 1)
        sys.stdout.flush()


def _lines_of_standard_input() -> Iterator[list[str]]:
    """Batches of whatever has arrived, so that both a pipe and a person are answered at once."""
    if sys.stdin.isatty():
        say("Type a text on each line.")
    decoder, rest = None, ""
    while data := os.read(sys.stdin.fileno(), 1 << 20):
        if decoder is None:
            is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            decoder = codecs.getincrementaldecoder("utf-16" if is_utf16 else "utf-8-sig")()
        try:
            # Only a newline ends a line: str.splitlines would also split at U+2028 and others.
            *lines, rest = (rest + decoder.decode(data)).split("\n")
        except UnicodeDecodeError:
            raise DataError(
                "Standard input is not UTF-8. Convert it, with iconv for one."
            ) from None
        if len(rest) > LONGEST_TEXT:
            raise DataError(f"A line of standard input is over {LONGEST_TEXT:,} characters long.")
        yield lines
    if rest:
        yield [rest]


def _print_prediction(prediction: Prediction, show_ranking: bool) -> None:
    answer = ", ".join(map(str, prediction.labels)) or f"(abstained: {prediction.reason})"
    confidence = [] if prediction.confidence is None else [f"{prediction.confidence:.3f}"]
    print(printable(answer), *confidence, sep="\t")
    for ranked in prediction.ranking if show_ranking else []:
        figure = ranked.raw_score if ranked.probability is None else ranked.probability
        print(f"  {figure:6.3f}  {printable(ranked.label)}")
    if prediction.explanation:
        _print_explanation(prediction.explanation)


def _print_explanation(explanation: Explanation) -> None:
    for term in sorted(explanation.terms, key=lambda term: -abs(term.weight))[:_SHOWN_REASONS]:
        print(f'  {term.weight:+.3f}  "{printable(term.text)}"')
    for neighbor in explanation.neighbors[:_SHOWN_REASONS]:
        print(printable(f"  {neighbor.similarity:6.3f}  like row {neighbor.id}: {neighbor.label}"))
