"""A training job: how it is queued, and how its model and its documents are kept."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from textcat_service.child import Progress
from textcat_service.jobs.queue import Claim, Outcome
from textcat_service.jobs.shapes import Kind
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import StoredExamples
from textcat_service.models.recipe import Recipe
from textcat_service.store import Store
from textcat_service.training.dataset import Dataset
from textcat_service.training.fitting import fit
from textcat_service.training.intake import Submission, admit


def queue_documents(kind: Kind, store: Store, submission: Submission) -> str:
    """Check a submission, store its documents, and return the new job's id."""
    with store.blobs.staging() as staging:
        dataset = staging / "dataset"
        order = admit(submission, dataset, store.settings)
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
        dataset = Dataset.read(self._store.blobs.fetch(self._claim.input_digest))
        return partial(self._record, self._store.blobs.put(self._model_file), result, dataset)

    def _record(
        self, digest: str, facts: Facts, dataset: Dataset, connection: Connection
    ) -> Outcome:
        name, activate = self._claim.model, self._claim.parameters["activate"]
        assert name is not None
        registry, stored = self._store.registry, StoredExamples(connection, name)
        old = registry.recipe(connection, name, Recipe())
        recipe = Recipe(options=self._claim.parameters["options"]).with_renaming(dataset.label_map)
        version = registry.add(connection, name, digest, facts, activate=activate, recipe=recipe)
        stored.start_over(dataset.rows(), self._claim.created_at, old)
        if dataset.validation is not None:
            stored.replace("validation", dataset.validation_rows(), [])
        notes = list(facts.warnings)
        if waiting := stored.counts().get("correction"):
            notes.append(
                f"Stored corrections that this version was not trained on: {waiting:,}. "
                f"POST /models/{name}/retrain adds them."
            )
        return Outcome({"report": facts.report, "activated": activate}, version, notes)
