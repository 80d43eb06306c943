"""A training job: how it is queued, and how its model becomes a version."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from textcat_service.catalog import Facts
from textcat_service.child import Progress
from textcat_service.jobs import Claim, Kind, Outcome
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.fitting import fit
from textcat_service.training.intake import Submission, admit


def queue_documents(kind: Kind, store: Store, settings: Settings, submission: Submission) -> str:
    """Check a submission, store its documents, and return the new job's id."""
    with store.blobs.staging() as staging:
        dataset = staging / "dataset"
        order = admit(submission, dataset, settings)
        digest = store.blobs.put(dataset)
    parameters = {"options": order.options, **order.parameters}
    return store.jobs.submit(kind, order.name, parameters, digest)


class TrainingTask:
    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        self._store = store
        self._claim = claim
        self._model_file = staging / "model.textcat"

    def work(self) -> Callable[[Progress], Facts]:
        dataset = self._store.blobs.fetch(self._claim.input_digest)
        return partial(fit, dataset, self._claim.parameters["options"], self._model_file)

    def keep(self, result: Facts) -> Callable[[Connection], Outcome]:
        return partial(self._record, self._store.blobs.put(self._model_file), result)

    def _record(self, digest: str, facts: Facts, connection: Connection) -> Outcome:
        name, activate = self._claim.model, self._claim.parameters["activate"]
        assert name is not None
        version = self._store.registry.add(connection, name, digest, facts, activate=activate)
        return Outcome({"report": facts.report, "activated": activate}, version, facts.warnings)
