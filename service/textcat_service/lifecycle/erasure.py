"""Erasing a text from every place where the service has recorded keeping it.

An erasure is first written down, as digests. Whichever process comes next can then finish it, so a
kill or an outage only delays it, and several erasures share one pass.
"""

import threading
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from textcat_service.database.connection import NOW
from textcat_service.database.schema import (
    corrections,
    datasets,
    erasures,
    jobs,
    posted_labels,
    replaced_rows,
)
from textcat_service.datasets.dataset import DatasetFile, UploadedRole, copy_without
from textcat_service.datasets.text_index import text_digest
from textcat_service.models.current_datasets import current_datasets
from textcat_service.problems import ServiceError
from textcat_service.store import ERASED_MEANWHILE, Store

ERASED = "[erased]"

_UNFINISHED = erasures.c.finished_at.is_(None)
_WORKER_SECONDS, _POLL_SECONDS = 10, 0.05
_ONE_PASS_AT_A_TIME = threading.Lock()


class _Rewritten(NamedTuple):
    """A dataset file's successor, without the erased texts."""

    digest: str
    rows: dict[UploadedRole, int]
    replaced: list[int]
    """The numbers of the replaced rows, which are left out too."""


def erase(store: Store, name: str, id: str) -> None:
    """Erase the texts of a model's examples with this id. It returns once they are gone."""
    request = {"name": name, "id_digest": text_digest(id)}
    with store.examples(name).open() as stored:
        texts = {example.text_digest for example in stored.called(id)}
        earlier = select(erasures.c.number).filter_by(**request).where(_UNFINISHED)
        is_retry = stored.connection.scalar(earlier) is not None
    if not (texts or is_retry):
        listed = f"GET /models/{name}/examples lists them."
        raise ServiceError(404, f"{name!r} has no example {id!r:.80}. {listed}")
    if texts:
        store.blobs.check()  # An outage refuses the erasure, rather than leave it half done.
        with store.database.writing() as connection:
            connection.execute(
                insert(erasures), [request | {"text_digest": each} for each in texts]
            )
    finish_erasures(store)


def finish_erasures(store: Store) -> None:
    """Carry out all that are written down and unfinished."""
    with _ONE_PASS_AT_A_TIME:
        with store.database.reading() as connection:
            pending = connection.execute(select(erasures).where(_UNFINISHED)).all()
        if not pending:
            return
        by_model: dict[str, set[int]] = {}
        for erasure in pending:
            by_model.setdefault(erasure.name, set()).add(erasure.text_digest)
        texts = {erasure.text_digest for erasure in pending}
        while (running := _take_out_of_use(store, by_model, texts)) is None:
            pass
        # A worker removes its job's files once it has noticed that the job is over.
        deadline = time.monotonic() + _WORKER_SECONDS
        while any(map(store.blobs.is_staging, running)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        store.blobs.clear_staging()
        store.discard(store.holdings.holders(texts))
        store.database.scrub()
        with store.database.writing() as connection:
            these = erasures.c.number.in_([erasure.number for erasure in pending])
            connection.execute(update(erasures).where(these, _UNFINISHED).values(finished_at=NOW))


def _take_out_of_use(
    store: Store, by_model: Mapping[str, set[int]], texts: Collection[int]
) -> list[str] | None:
    """Make the database name nothing that holds the texts, and return the running jobs it ended.

    None if a model's dataset changed meanwhile, so that it must be done again.
    """
    with store.database.reading() as connection:
        before = {name: current_datasets(connection, name) for name in by_model}
    holders = store.holdings.holders(texts)
    rewritten = {name: _rewrite(store, name, by_model[name], holders) for name in by_model}
    with store.database.writing() as connection:
        is_current = all(current_datasets(connection, name) == before[name] for name in by_model)
        if is_current:
            for name, own_texts in by_model.items():
                _erase_examples(connection, name, own_texts, rewritten[name])
                # It has read the text already, and would make a version that holds its terms.
                store.jobs.restart_retraining(connection, name)
            _redact_audits(connection, holders, texts)
            running = store.jobs.withdraw(connection, holders, ERASED_MEANWHILE)
            store.database.request_scrub(connection)
    # Of a file and its successor, the one that is not in use.
    store.discard(
        [d for each in rewritten.values() for old in each for d in (old, each[old].digest)]
    )
    return running if is_current else None


def _rewrite(store: Store, name: str, texts: set[int], holders: set[str]) -> dict[str, _Rewritten]:
    """Store a successor for each of the model's dataset files that needs one, by the old digest."""
    with store.database.reading() as connection:
        current = current_datasets(connection, name)
        replaced = list(connection.scalars(select(replaced_rows.c.number).filter_by(name=name)))
    # An id's earlier text goes too, though it is no example any more.
    dropped: dict[str, dict[UploadedRole, list[int]]] = {}
    for role, dataset in current.items():
        dropped.setdefault(dataset.digest, {})[role] = replaced if role == "representative" else []
    successors = {}
    for digest, rows in dropped.items():
        if digest in holders or any(rows.values()):
            with store.blobs.staging() as staging:
                copy_without(store.blobs.fetch(digest), path := staging / "dataset", texts, rows)
                with DatasetFile(path) as file:
                    counts = {role: file.count(role) for role in rows}
                successors[digest] = _Rewritten(
                    store.holdings.put(path), counts, rows.get("representative", [])
                )
    return successors


def _erase_examples(
    connection: Connection, name: str, texts: set[int], rewritten: Mapping[str, _Rewritten]
) -> None:
    for table in (corrections, posted_labels, replaced_rows):
        connection.execute(delete(table).filter_by(name=name).where(table.c.text_digest.in_(texts)))
    for successor in rewritten.values():
        for role, rows in successor.rows.items():
            change = update(datasets).filter_by(name=name, role=role)
            connection.execute(change.values(digest=successor.digest, rows=rows))
        if successor.replaced:
            gone = delete(replaced_rows).filter_by(name=name, number=bindparam("this"))
            connection.execute(gone, [{"this": number} for number in successor.replaced])


def _redact_audits(connection: Connection, holders: set[str], texts: Collection[int]) -> None:
    audits = select(jobs.c.id, jobs.c.result).filter_by(kind="audit")
    for job_id, findings in connection.execute(
        audits.where(jobs.c.input_digest.in_(holders))
    ).all():
        if (redacted := _redacted(findings, texts)) != findings:
            connection.execute(update(jobs).filter_by(id=job_id).values(result=redacted))


def _redacted(value: Any, texts: Collection[int]) -> Any:
    if isinstance(value, list):
        return [_redacted(item, texts) for item in value]
    if isinstance(value, dict):
        return {
            key: ERASED if key == "text" and text_digest(item) in texts else _redacted(item, texts)
            for key, item in value.items()
        }
    return value
