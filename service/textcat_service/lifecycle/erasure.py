"""Erasing a text from every place where the service has recorded keeping it.

An erasure is first written down, as digests. Whichever process comes next can then finish it, so a
kill or an outage only delays it, and several erasures share one pass.
"""

import threading
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, bindparam, cast, delete, insert, select, update

from textcat_service.database.connection import NOW
from textcat_service.database.schema import (
    corrections,
    datasets,
    erasures,
    jobs,
    posted_labels,
    replaced_rows,
    reviews,
)
from textcat_service.datasets.dataset import DatasetRow, UploadedRole
from textcat_service.datasets.naming import Naming
from textcat_service.datasets.text_index import id_digest, part_digests, text_digest
from textcat_service.models.current_datasets import current_datasets, set_embeddings
from textcat_service.models.examples import Example
from textcat_service.problems import ServiceError
from textcat_service.store import ERASED_MEANWHILE, Store

ERASED = "[erased]"

_UNFINISHED = erasures.c.finished_at.is_(None)
_WORKER_SECONDS, _POLL_SECONDS = 10, 0.05
_ONE_PASS_AT_A_TIME = threading.Lock()


class _Rewritten(NamedTuple):
    """A dataset file's successor, without the erased texts."""

    old_digest: str
    digest: str
    rows: int
    replaced: list[int]
    """The numbers of the replaced rows, which are left out too."""


def erase(store: Store, name: str, id: str) -> None:
    """Erase the texts of a model's examples or pool by id. It returns once they are gone."""
    request = {"name": name, "id_digest": id_digest(id)}
    with store.examples(name).open() as stored:
        own: list[Example | DatasetRow] = [*stored.with_id(id), *stored.unlabelled_with_id(id)]
        texts = {example.text_digest for example in own}
        if (plain := {text_digest(e.text) for e in own if e.text.strip()}) and stored.has_fields():
            # With other fields, the same text has another digest.
            texts |= plain | {e.text_digest for e in stored.read() if text_digest(e.text) in plain}
        earlier = select(erasures.c.number).filter_by(**request).where(_UNFINISHED)
        is_retry = stored.connection.scalar(earlier) is not None
    if not (texts or is_retry):
        listed = f"GET /models/{name}/examples and /unlabelled list them."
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
    successors = [successor for each in rewritten.values() for successor in each.values()]
    with store.database.writing() as connection:
        is_current = all(current_datasets(connection, name) == before[name] for name in by_model)
        # Another process's erasure may have found its own text in a successor, and deleted it.
        is_current &= all(store.holdings.has(connection, each.digest) for each in successors)
        if is_current:
            for name, own_texts in by_model.items():
                _erase_examples(connection, name, own_texts, rewritten[name])
                # It has read the text already, and would make a version that holds its terms.
                store.jobs.restart_retraining(connection, name)
            _redact_results(connection, holders, texts)
            running = store.jobs.withdraw(connection, holders, ERASED_MEANWHILE)
            store.database.request_scrub(connection)
    # Of a file and its successor, the one that is not in use.
    store.discard([digest for each in successors for digest in (each.old_digest, each.digest)])
    return running if is_current else None


def _rewrite(
    store: Store, name: str, texts: set[int], holders: set[str]
) -> dict[UploadedRole, _Rewritten]:
    """Store a successor for each of the model's dataset files that needs one."""
    successors = {}
    with store.examples(name).open(Naming()) as stored, store.blobs.staging() as staging:
        # An id's earlier text goes too, though it is no example any more.
        query = select(replaced_rows.c.number).filter_by(name=name)
        replaced = list(stored.connection.scalars(query))
        for role, dataset in stored.datasets.items():
            dropped = replaced if role == "representative" else []
            if dataset.digest in holders or dropped:
                rows = stored.files[dataset.digest].copy(role, staging / role, texts, dropped)
                digest = store.holdings.put(staging / role)
                successors[role] = _Rewritten(dataset.digest, digest, rows, dropped)
    return successors


def _erase_examples(
    connection: Connection, name: str, texts: set[int], rewritten: Mapping[UploadedRole, _Rewritten]
) -> None:
    for table in (corrections, posted_labels, replaced_rows, reviews):
        connection.execute(delete(table).filter_by(name=name).where(table.c.text_digest.in_(texts)))
    for role, successor in rewritten.items():
        change = update(datasets).filter_by(name=name, role=role)
        connection.execute(change.values(digest=successor.digest, rows=successor.rows))
        if role == "unlabelled":
            set_embeddings(connection, name, None)
        if successor.replaced:
            gone = delete(replaced_rows).filter_by(name=name, number=bindparam("this"))
            connection.execute(gone, [{"this": number} for number in successor.replaced])


def _redact_results(connection: Connection, holders: set[str], texts: Collection[int]) -> None:
    """Take the texts out of audits' findings, and out of retrainings' changed answers."""
    is_audit = (jobs.c.kind == "audit") & jobs.c.input_digest.in_(holders)
    lists_changes = (jobs.c.kind == "train") & cast(jobs.c.result, Text).contains('"changed": [{')
    quoting = select(jobs.c.id, jobs.c.result).where(is_audit | lists_changes)
    for job_id, findings in connection.execute(quoting).all():
        if (redacted := _redacted(findings, texts)) != findings:
            connection.execute(update(jobs).filter_by(id=job_id).values(result=redacted))


def _redacted(value: Any, texts: Collection[int]) -> Any:
    if isinstance(value, list):
        return [_redacted(item, texts) for item in value]
    if isinstance(value, dict):
        return {
            key: ERASED if key == "text" and _holds(item, texts) else _redacted(item, texts)
            for key, item in value.items()
        }
    return value


def _holds(text: str, texts: Collection[int]) -> bool:
    return not {text_digest(text), *part_digests(text)}.isdisjoint(texts)
