"""`textcat classify --input`: scoring a file or its parts, and saying what came of it."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from textcat.cli.terminal import print_json, progress_bar, say, show, warn
from textcat.display.tables import TextTable, percent
from textcat.display.wording import listing
from textcat.errors import OptionError, TextcatError

if TYPE_CHECKING:
    from textcat.batch.totals import Totals
    from textcat.model.model import Model

_SHOWN_LABELS = 30
_SHOWN_WARNINGS = 20


def score_one_file(
    model: "Model",
    file: str,
    output: str | None,
    text_columns: list[str],
    sheet: str | None,
    encoding: str | None,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    from textcat.batch.score import score_file

    # A bar would be drawn among the rows, also where a pipe leads them to the terminal.
    shows_bar = output or stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with progress_bar() if shows_bar else nullcontext() as progress:
        totals = score_file(
            model,
            file,
            output or sys.stdout.buffer,
            text=text_columns,
            sheet=sheet,
            encoding=encoding,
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


def score_many_parts(
    model: "Model",
    pattern: str,
    output: str | None,
    address: str | None,
    text_columns: list[str],
    sheet: str | None,
    encoding: str | None,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    from textcat.batch.bulk import ThisProcess, score_parts
    from textcat.batch.cluster import connect
    from textcat.batch.cluster_scoring import ScoringOnCluster
    from textcat.batch.parts import find_parts

    if output is None:
        raise OptionError("Parts are scored into a folder. Name one with --output DIR.")
    parts = find_parts(pattern, output)
    with (
        nullcontext() if address is None else connect(address) as cluster,
        _progress_in_parts() as progress,
    ):
        result = score_parts(
            model,
            parts,
            ScoringOnCluster(cluster, model) if cluster else ThisProcess(model),
            text=text_columns,
            sheet=sheet,
            encoding=encoding,
            min_confidence=min_confidence,
            progress=progress,
        )
    totals = result.totals
    for warning in totals.warnings[:_SHOWN_WARNINGS]:
        warn(warning)
    if len(totals.warnings) > _SHOWN_WARNINGS:
        say(f"And {len(totals.warnings) - _SHOWN_WARNINGS:,} more warnings, which --json lists.")
    columns = f" by {listing(totals.text_columns)}" if totals.text_columns else ""
    say(f"Scored {result.scored:,} of {len(parts.names):,} parts{columns} into {output}.")
    if result.skipped:
        say(f"Skipped {result.skipped:,} that an earlier run finished. The totals include them.")
    if as_json:
        print_json(result.to_dict())
    elif totals.rows:
        _print_totals(totals)
    for name, reason in result.failed.items():
        say(f"Failed: {name}: {reason}")
    if result.failed:
        raise TextcatError(
            f"{len(result.failed):,} of {len(parts.names):,} parts failed. "
            "Mend them and run this again: finished parts are skipped."
        )


@contextmanager
def _progress_in_parts() -> Iterator[Callable[[int, int], None]]:
    """Yield a progress callback, which draws a bar on a terminal.

    A run may take hours, so a log gets a line for each hundredth of the parts.
    """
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
    rows = [
        [label, f"{total.rows:,}", percent(total.rows / totals.rows), f"{total.needs_review:,}"]
        for label, total in given[:_SHOWN_LABELS]
    ]
    show(TextTable(["label", "rows", "share", "need review"], rows))
    if len(given) > _SHOWN_LABELS:
        print(f"And {len(given) - _SHOWN_LABELS:,} more labels, which --json lists.")
    share = percent(totals.review_share)
    print(f"{totals.needs_review:,} of {totals.rows:,} rows ({share}) need review.")
