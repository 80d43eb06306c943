"""Training and retraining jobs: how each is queued, and how its model becomes a version."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from textcat.hosting import Progress
from textcat_service.jobs.queue import Claim, JobResult
from textcat_service.jobs.shapes import Kind
from textcat_service.limits import check_labels, permitted_options
from textcat_service.models.catalog import Facts
from textcat_service.models.examples import StoredExamples
from textcat_service.models.recipe import Recipe
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.dataset import Dataset
from textcat_service.training.fitting import fit
from textcat_service.training.intake import Submission, check_validation, read_within_limits
from textcat_service.training.refitting import Plan, Promotion, refit
from textcat_service.training.requests import Order


def queue_dataset(kind: Kind, store: Store, write: Callable[[Path], Order]) -> str:
    """Store the dataset that `write` puts at a path, queue its order, and return the job's id."""
    with store.blobs.staging() as staging:
        order = write(staging / "dataset")
        digest = store.blobs.put(staging / "dataset")
    return store.jobs.submit(
        kind, order.name, {"options": order.options, **order.parameters}, digest
    )


class TrainingTask:
    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        self._store = store
        self._claim = claim
        self._model_file = staging / "model.textcat"

    def work(self) -> Callable[[Progress], Facts]:
        dataset = self._store.blobs.fetch(self._claim.input_digest)
        return partial(fit, dataset, self._claim.parameters["options"], self._model_file)

    def keep(self, result: Facts) -> Callable[[Connection], JobResult]:
        dataset = Dataset.read(self._store.blobs.fetch(self._claim.input_digest))
        return partial(self._record, self._store.blobs.put(self._model_file), result, dataset)

    def _record(
        self, digest: str, facts: Facts, dataset: Dataset, connection: Connection
    ) -> JobResult:
        name, activate = self._claim.model, self._claim.parameters["activate"]
        assert name is not None
        registry, stored = self._store.registry, StoredExamples(connection, name)
        old = registry.recipe(connection, name, Recipe())
        recipe = Recipe(options=self._claim.parameters["options"]).with_renaming(dataset.label_map)
        version = registry.add(connection, name, digest, facts, activate=activate, recipe=recipe)
        stored.start_over(dataset.corpus_to_store(), self._claim.created_at, old)
        if dataset.validation is not None:
            stored.replace("validation", dataset.validation_to_store(), [])
        notes = list(facts.warnings)
        if waiting := stored.counts().get("correction"):
            notes.append(
                f"Stored corrections that this version was not trained on: {waiting:,}. "
                f"POST /models/{name}/retrain adds them."
            )
        return JobResult({"report": facts.report, "activated": activate}, version, notes)


def queue_retraining(store: Store, name: str, submission: Submission) -> str:
    settings = store.settings
    with store.database.reading() as connection:
        recipe = store.registry.recipe(connection, name)
        if not StoredExamples(connection, name).can_train():
            raise ServiceError.no_examples(name)

    def write(path: Path) -> Order:
        read = partial(_admit, submission, path, settings)
        order = read_within_limits(read, submission.files(), settings)
        changes = {"options": order.options, **order.parameters}
        permitted_options(_next_recipe(recipe, changes).options, settings)
        return Order(name, order.options, {"retrain": True, **order.parameters})

    return queue_dataset("train", store, write)


def _admit(submission: Submission, destination: Path, settings: Settings, max_bytes: int) -> Order:
    order, dataset = submission.read(max_bytes)
    if dataset.validation:
        check_validation(dataset, settings)
    dataset.write(destination)
    return order


def _next_recipe(active: Recipe, parameters: dict[str, Any]) -> Recipe:
    changes = parameters["label_map"]
    renamed = active.with_thresholds_renamed(changes).with_renaming(changes)
    return renamed.with_options(parameters["options"])


class RetrainingTask:
    """A retraining job.

    Builds on the version that is active when the job starts, and on the examples stored then.
    """

    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        assert claim.model is not None
        self._store = store
        self._name = claim.model
        self._activate = claim.parameters["activate"]
        self._request = store.blobs.fetch(claim.input_digest)
        self._model_file = staging / "model.textcat"
        with store.database.reading() as connection:
            self._base = store.registry.shown(connection, self._name)
            self._base_recipe = store.registry.recipe(connection, self._name)
        self._recipe = _next_recipe(self._base_recipe, claim.parameters)

    def work(self) -> Callable[[Progress], tuple[Facts, Promotion]]:
        base, store = self._base, self._store
        plan = Plan(
            database=store.database,
            name=self._name,
            request=self._request,
            recipe=self._base_recipe,
            options=permitted_options(self._recipe.options, store.settings),
            labels=base.labels,
            multi_label=base.multi_label,
            active=store.registry.stored(base.name, base.version, base.digest)
            if base.active
            else None,
        )
        return partial(refit, plan, self._model_file)

    def keep(self, result: tuple[Facts, Promotion]) -> Callable[[Connection], JobResult]:
        check_labels(result[0].labels, self._store.settings)
        digest = self._store.blobs.put(self._model_file)
        return partial(self._record, digest, Dataset.read(self._request), *result)

    def _record(
        self,
        digest: str,
        request: Dataset,
        facts: Facts,
        promotion: Promotion,
        connection: Connection,
    ) -> JobResult:
        registry = self._store.registry
        shown = registry.shown(connection, self._name)
        if shown.active and (shown.version != self._base.version or not self._base.active):
            reason = f"Version {shown.version} became active meanwhile. Retrain to build on it."
            promotion = Promotion(False, reason)
        activate, reason = promotion.advised, promotion.reason
        if isinstance(self._activate, bool):
            activate = self._activate
            reason = f"The request set activate to {str(activate).lower()}. {reason}"
        version = registry.add(
            connection, self._name, digest, facts, activate=activate, recipe=self._recipe
        )
        if request.validation is not None:
            stored = StoredExamples(connection, self._name)
            stored.replace(
                "validation", request.validation_to_store(), self._base_recipe.renamed_in
            )
        result = {
            "report": facts.report,
            "activated": activate,
            "reason": reason,
            "built_on": self._base.version,
            "comparison": promotion.comparison and asdict(promotion.comparison),
        }
        return JobResult(result, version, facts.warnings)
