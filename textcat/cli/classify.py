"""`textcat classify`"""

import codecs
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textcat.cli import arguments
from textcat.cli.terminal import (
    percent,
    print_json,
    print_table,
    printable,
    progress_bar,
    say,
    warn,
)
from textcat.errors import DataError, OptionError, TextcatError
from textcat.prediction import Explanation, Prediction
from textcat.texts import LONGEST_TEXT, listing

if TYPE_CHECKING:
    from textcat.batch.totals import Totals

_SHOWN_REASONS = 8
_SHOWN_LABELS = 30
_SHOWN_WARNINGS = 20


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
        Path | None,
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
    top_k: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show the N best labels.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what decided.")] = False,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Abstain below this, in place of the model's.")
    ] = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Print each text's label and confidence, a line for each. Or add them to a file's rows."""
    if file is not None:
        from textcat.batch.parts import is_glob

        if texts and all(map(os.path.isfile, texts)):
            raise OptionError(
                "--input takes one file or one glob. Put a glob in quotes, so that the shell "
                "leaves it alone: --input 'parts/*.parquet'"
            )
        if texts or explain or top_k:
            raise OptionError("--input does not go with TEXT, --top-k or --explain. Drop one.")
        output = None if output == Path("-") else output
        columns = text_columns or []
        if dask is not None or is_glob(file):
            _score_parts(model_path, file, output, dask, columns, sheet, min_confidence, as_json)
        else:
            _score_file(model_path, file, output, columns, sheet, min_confidence, as_json)
        return
    if output or text_columns or sheet or dask is not None:
        raise OptionError(
            "--output, --dask, --text and --sheet are for a file. Name one with --input FILE."
        )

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


def _score_file(
    model_path: Path,
    file: str,
    output: Path | None,
    text_columns: list[str],
    sheet: str | None,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    from textcat.batch.score import score_file
    from textcat.model import load

    if output:
        arguments.check_output(output, [model_path, file])
    model = load(model_path)
    # A bar would be drawn among the rows, also where a pipe leads them to the terminal.
    shows_bar = output or stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with progress_bar() if shows_bar else nullcontext() as progress:
        totals = score_file(
            model,
            file,
            output or sys.stdout.buffer,
            text=text_columns,
            sheet=sheet,
            min_confidence=min_confidence,
            extension=".jsonl" if as_json and not output else None,
            progress=progress,
        )
    sys.stdout.flush()
    for warning in totals.warnings:
        warn(warning)
    place = f" into {output}" if output else ""
    say(f"Scored {totals.rows:,} rows by {listing(totals.text_columns)}{place}.")
    with nullcontext() if output else redirect_stdout(sys.stderr):
        if as_json:
            print_json(totals.to_dict())
        else:
            _print_totals(totals)


def _score_parts(
    model_path: Path,
    pattern: str,
    output: Path | None,
    address: str | None,
    text_columns: list[str],
    sheet: str | None,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    from textcat.batch.bulk import ThisProcess, score_parts
    from textcat.batch.cluster import connect
    from textcat.batch.parts import find_parts
    from textcat.model import load

    if output is None:
        raise OptionError("Parts are scored into a folder. Name one with --output DIR.")
    parts = find_parts(pattern, output)
    model = load(model_path)
    with (
        nullcontext(ThisProcess(model)) if address is None else connect(address, model) as workers,
        _progress_in_parts() as progress,
    ):
        outcome = score_parts(
            model,
            parts,
            workers,
            text=text_columns,
            sheet=sheet,
            min_confidence=min_confidence,
            progress=progress,
        )
    totals = outcome.totals
    for warning in totals.warnings[:_SHOWN_WARNINGS]:
        warn(warning)
    if len(totals.warnings) > _SHOWN_WARNINGS:
        say(f"And {len(totals.warnings) - _SHOWN_WARNINGS:,} more warnings, which --json lists.")
    columns = f" by {listing(totals.text_columns)}" if totals.text_columns else ""
    say(f"Scored {outcome.scored:,} of {len(parts.names):,} parts{columns} into {output}.")
    if outcome.skipped:
        say(f"Skipped {outcome.skipped:,} that an earlier run finished. The totals include them.")
    if as_json:
        print_json(outcome.to_dict())
    elif totals.rows:
        _print_totals(totals)
    for name, reason in outcome.failed.items():
        say(f"Failed: {name}: {reason}")
    if outcome.failed:
        raise TextcatError(
            f"{len(outcome.failed):,} of {len(parts.names):,} parts failed. "
            "Mend them and run this again: finished parts are skipped."
        )


@contextmanager
def _progress_in_parts() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. A run may take hours, so a log gets a line for each hundredth."""
    with progress_bar() as bar:

        def report(done: int, parts: int) -> None:
            stage = f"{done:,} of {parts:,} parts"
            if bar:
                bar(stage, done / parts)
            elif 100 * done // parts > 100 * (done - 1) // parts:
                say(stage)

        yield report


def _print_totals(totals: "Totals") -> None:
    given = [(label, total) for label, total in totals.labels.items() if total.rows]
    print_table(
        ["label", "rows", "share", "need review"],
        (
            [label, f"{total.rows:,}", percent(total.rows / totals.rows), f"{total.needs_review:,}"]
            for label, total in given[:_SHOWN_LABELS]
        ),
    )
    if len(given) > _SHOWN_LABELS:
        print(f"And {len(given) - _SHOWN_LABELS:,} more labels, which --json lists.")
    share = percent(totals.review_share)
    print(f"{totals.needs_review:,} of {totals.rows:,} rows ({share}) need review.")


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
    if (boundary := explanation.boundary) and boundary.distance is not None:
        print(f"  {boundary.distance:6.3f}  from the boundary with {printable(boundary.rival)}")
    for neighbor in explanation.neighbors[:_SHOWN_REASONS]:
        print(printable(f"  {neighbor.similarity:6.3f}  like row {neighbor.id}: {neighbor.label}"))
