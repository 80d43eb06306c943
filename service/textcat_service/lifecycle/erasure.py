"""Erasing an example from every place where the service may have kept its text."""

from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select, update

from textcat import DataError
from textcat.hosting import InputFile, cell_text, open_table
from textcat_service.blobs import DamagedBlobError
from textcat_service.database.schema import jobs
from textcat_service.models.examples import StoredExamples
from textcat_service.problems import ServiceError
from textcat_service.store import Store
from textcat_service.training.dataset import Dataset
from textcat_service.training.intake import read_within_limits
from textcat_service.unicode import sendable

ERASED = "[erased]"

_WITHDRAWN = ServiceError(
    409, "The job's input held a text that has since been erased. Send it again without that row."
).problem


def erase(store: Store, name: str, id: str) -> None:
    with store.database.reading() as connection:
        store.registry.shown(connection, name)
        texts = {example.text for example in StoredExamples(connection, name).called(id)}
        everything = connection.execute(select(*_JOB_FILES)).all() if texts else []
    if not texts:
        store.database.scrub()  # An earlier attempt may have been cut short.
        raise ServiceError(
            404, f"{name!r} has no example {id!r:.80}. GET /models/{name}/examples lists them."
        )
    store.blobs.check()  # Once the example is gone, a second attempt could not find its files.
    tainted = [job.id for job in everything if _holds(store, job, texts)]
    with store.database.writing() as connection:
        StoredExamples(connection, name).erase(texts)
        _redact_audits(connection, texts)
        outputs = store.jobs.withdraw(connection, tainted, _WITHDRAWN)
        # A running retraining has read the text, and would make a version that holds its terms.
        store.jobs.restart_retraining(connection, name)
        store.database.request_scrub(connection)
    store.discard_spent_files(outputs)
    store.database.scrub()


_JOB_FILES = [
    jobs.c[column]
    for column in ("id", "kind", "parameters", "finished_at", "input_digest", "output_digest")
]


def _holds(store: Store, job: Any, texts: Collection[str]) -> bool:
    """Whether an unfinished job's input has one of the texts, or a finished job's output."""
    digest = job.output_digest if job.finished_at else job.input_digest
    if digest is None:
        return False
    try:
        path = store.blobs.fetch(digest)
    except DamagedBlobError:
        return True
    if job.kind != "score":
        search = partial(_dataset_holds, path, texts)
    elif job.finished_at:
        search = partial(_table_holds, path, texts, job.parameters["output_name"], None, None)
    else:
        arguments = job.parameters["arguments"]
        encoding = arguments.get("encoding")  # A job that 0.1.0 queued has no such key.
        search = partial(_table_holds, path, texts, arguments["name"], arguments["sheet"], encoding)
    try:
        return read_within_limits(search, [path], store.settings)
    except FileNotFoundError:
        return False
    except (DataError, ServiceError) as error:
        if ServiceError.of(error).problem.status >= 500:
            raise
        return True  # A file that cannot be searched cannot be cleared.


def _dataset_holds(path: Path, texts: Collection[str], _max_bytes: int) -> bool:
    dataset = Dataset.read(path)
    corpora = dataset.corpus, dataset.validation
    return any(text in texts for corpus in corpora if corpus for text in corpus.texts)


def _table_holds(
    path: Path,
    texts: Collection[str],
    name: str,
    sheet: str | None,
    encoding: str | None,
    max_bytes: int,
) -> bool:
    """Return whether a row of the table holds one of `texts`.

    They are compared by lines, since a text can be several columns joined.
    """
    wanted = [lines for text in texts if (lines := _lines([text]))]
    with open_table(InputFile(path, name, sheet, encoding, max_bytes)) as table:
        rows = (_lines(map(cell_text, row.cells)) for row in table.rows)
        return any(lines <= row for row in rows for lines in wanted)


def _lines(cells: Iterable[str]) -> set[str]:
    # An apostrophe may have been put first, to keep a spreadsheet from running a formula.
    return {line.strip().lstrip("'") for cell in cells for line in cell.splitlines()} - {""}


def _redact_audits(connection: Connection, texts: Collection[str]) -> None:
    audits = select(jobs.c.id, jobs.c.result).where(jobs.c.kind == "audit")
    for job_id, findings in connection.execute(audits).all():
        if (redacted := _redacted(findings, sendable(list(texts)))) != findings:
            connection.execute(update(jobs).where(jobs.c.id == job_id).values(result=redacted))


def _redacted(value: Any, texts: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_redacted(item, texts) for item in value]
    if isinstance(value, dict):
        return {
            key: ERASED if key == "text" and item in texts else _redacted(item, texts)
            for key, item in value.items()
        }
    return value
