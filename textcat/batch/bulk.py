"""Score many files into a folder, in this process or on a cluster, and carry on after a stop."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Protocol, TypeVar

from textcat.batch.layout import survey
from textcat.batch.ledger import Ledger, stamp
from textcat.batch.parts import Parts
from textcat.batch.score import score_file
from textcat.batch.totals import Totals, summed
from textcat.display.wording import how_to_pass, listing
from textcat.errors import TextcatError
from textcat.model.model import Model, stages_of
from textcat.readers.encoding import check_encoding
from textcat.readers.source import InputFile, open_bytes, rereadable, size_of
from textcat.readers.to_classify import open_unlabelled
from textcat.storage import model_file
from textcat.storage.s3 import Place
from textcat.writers.write import Format, output_file

Result = TypeVar("Result")

_ROWS_TO_CHOOSE_BY = 10_000


@dataclass(frozen=True)
class Failure:
    reason: str


class PartScorers(Protocol):
    def require(self, files: Sequence[Place]) -> None:
        """Raise unless every worker sees these files."""

    def run(
        self, task: Callable[[str, Model], Result], names: Sequence[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        """Call `task` with each name and the model. Results come in any order."""


@dataclass(frozen=True)
class ThisProcess:
    model: Model

    def require(self, files: Sequence[Place]) -> None:
        pass

    def run(
        self, task: Callable[[str, Model], Result], names: Sequence[str]
    ) -> Iterator[tuple[str, Result | Failure]]:
        return ((name, attempt(task, name, self.model)) for name in names)


@dataclass(frozen=True)
class BulkResult:
    totals: Totals
    """Summed over the parts that were scored and those that were skipped."""
    scored: int
    skipped: int
    failed: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        parts = {"scored": self.scored, "skipped": self.skipped, "failed": self.failed}
        return self.totals.to_dict() | {"parts": parts}


def attempt(task: Callable[[str, Model], Result], name: str, model: Model) -> Result | Failure:
    """Return the task's result, or a `Failure`, so that one bad part does not stop the others."""
    try:
        return task(name, model)
    except TextcatError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


def score_parts(
    model: Model,
    parts: Parts,
    workers: PartScorers,
    *,
    text: Sequence[str],
    sheet: str | None,
    encoding: str | None = None,
    min_confidence: float | None,
    progress: Callable[[int, int], None],
) -> BulkResult:
    """Score each unfinished part into the output folder, and return the totals and failures.

    `progress` is called with the parts done and the parts in all. Its first call counts those
    skipped.
    """
    model.classify_many([], min_confidence=min_confidence)  # refuses a bad threshold at once
    check_encoding(encoding)
    ledger = Ledger(parts.output)
    settings = {
        "model": _digest(model),
        "input folder": parts.relative_source,
        "--text": list(text),
        "--sheet": sheet,
        "--encoding": encoding,
        "--min-confidence": min_confidence,
    }
    run = _Run(
        parts.source, ledger, ledger.open(settings) or list(text), sheet, encoding, min_confidence
    )
    done = {name: totals for name in parts.names if (totals := run.finished(name))}
    left = [name for name in parts.names if name not in done]
    progress(len(done), len(parts.names))

    files = (path for name in left if (path := parts.source / name).is_file())
    workers.require([*islice(files, 1), ledger.record])
    warnings: list[str] = []
    if not run.text:
        columns, warnings = _choose_texts(run, left, workers)
        ledger.write_record(settings, columns)
        run = replace(run, text=columns)

    failed = {}
    for name, result in workers.run(run.score, left):
        if isinstance(result, Failure):
            failed[name] = result.reason
        else:
            done[name] = result
        progress(len(done) + len(failed), len(parts.names))
    ledger.sweep()

    if others := sorted(ledger.outputs().difference(parts.names)):
        warnings.append(
            f"{parts.output} also holds {listing(others)}, which the input no longer names."
        )
    totals = summed(dict(sorted(done.items())), warnings)
    skipped = len(parts.names) - len(left)
    return BulkResult(totals, len(done) - skipped, skipped, dict(sorted(failed.items())))


@dataclass(frozen=True)
class _Run:
    """All that a worker needs besides the model."""

    source: Place
    ledger: Ledger
    text: list[str]
    sheet: str | None
    encoding: str | None
    min_confidence: float | None

    def finished(self, name: str) -> Totals | None:
        return self.ledger.finished(name, stamp(self.source / name))

    def likeliest_texts(self, name: str, model: Model) -> tuple[list[str], list[str]] | None:
        """Return the text columns that `score_file` would choose, and its warnings about that.

        A part without rows gives None.
        """
        trained_on = model.text_columns
        file = InputFile(self.source / name, name, self.sheet, self.encoding)
        with open_unlabelled(file, trained_on) as table:
            head = replace(table, rows=islice(table.rows, _ROWS_TO_CHOOSE_BY))
            layout = survey(head, (), stages_of(model).precedent)
        remarks = [remark for remark in layout.warnings if how_to_pass("text") in remark]
        return ([column.name for column in layout.texts], remarks) if layout.rows else None

    def score(self, name: str, model: Model) -> Totals:
        # A worker may have died between finishing the part and saying so.
        if totals := self.finished(name):
            return totals
        part = self.source / name
        before = stamp(part)
        format = Format.of(name)
        output = self.ledger.begin(name)
        with rereadable(InputFile(part, name)) as file:  # An object is downloaded once.
            if format.kind not in ("parquet", "xlsx") and _is_empty(file):
                with output_file(output) as stream:
                    replace(format, kind="jsonl").write(stream, [], [])
                totals = Totals(0, 0, {}, [], [], [])
            else:
                totals = score_file(
                    model,
                    file.source,
                    output,
                    text=self.text,
                    sheet=self.sheet,
                    encoding=self.encoding,
                    min_confidence=self.min_confidence,
                    name=name,
                )
        if stamp(part) != before:
            output.unlink(missing_ok=True)
            raise TextcatError(f"{name} changed while it was being scored.")
        self.ledger.finish(name, before, totals)
        return totals


def _choose_texts(
    run: _Run, names: Sequence[str], workers: PartScorers
) -> tuple[list[str], list[str]]:
    """Return the text columns for all parts, and any warnings about the choice.

    The first part with rows decides, since each part might otherwise guess differently.
    """
    for name in names:
        [(_, choice)] = workers.run(run.likeliest_texts, [name])
        if choice and not isinstance(choice, Failure):
            return choice
    return [], []


def _is_empty(file: InputFile) -> bool:
    with open_bytes(file.source, file.name) as stream:
        return size_of(stream) == 0


def _digest(model: Model) -> str:
    digest = hashlib.sha256()
    for piece in model_file.encode(stages_of(model).to_parts()):
        digest.update(piece)
    return digest.hexdigest()
