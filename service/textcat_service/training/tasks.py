"""Training and retraining jobs: how each is queued, and how its model becomes a version."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from textcat.hosting import Label, Progress, unused_label_map_warnings
from textcat_service.database.connection import NOW
from textcat_service.datasets.dataset import DatasetFile
from textcat_service.datasets.naming import flatten
from textcat_service.jobs.queue import Claim, JobResult
from textcat_service.jobs.shapes import Kind
from textcat_service.limits import check_labels, permitted_options
from textcat_service.models.catalog import Facts, Origin, Version, VersionDetails
from textcat_service.models.current_datasets import (
    labels_in_use,
    meanings_in_use,
)
from textcat_service.models.examples import count_examples, count_posted
from textcat_service.models.pool import StoredPool
from textcat_service.models.recipe import Recipe
from textcat_service.models.registry import recipe_of
from textcat_service.problems import ServiceError
from textcat_service.retries import Attempt
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.carrying_over import carry_over_corrections, repeated_corrections
from textcat_service.training.fitting import Trainer, fit
from textcat_service.training.intake import (
    Submission,
    admit,
    check_validation,
    for_model,
    with_branches_mapped,
    write_within_limits,
)
from textcat_service.training.keeping import KeptFiles
from textcat_service.training.offloading import read_within_limits
from textcat_service.training.refitting import Plan, Promotion, refit
from textcat_service.training.requests import Order


def queue_dataset(
    kind: Kind,
    store: Store,
    attempt: Attempt,
    write: Callable[[Path], Order],
    uses: Version | None = None,
) -> str:
    """Store the dataset that `write` puts at a path, queue its order, and return the job's id."""
    if job_id := store.made_before(attempt):
        return str(job_id)
    with store.blobs.staging() as staging:
        order = write(staging / "dataset")
        parameters = {"options": order.options, **order.parameters}
        return store.add_job(attempt, kind, order.name, parameters, staging / "dataset", uses)


def queue_documents(kind: Kind, store: Store, attempt: Attempt, submission: Submission) -> str:
    attempt = attempt.with_content(submission.fields(), *submission.files())
    return queue_dataset(kind, store, attempt, partial(admit, submission, settings=store.settings))


class TrainingTask:
    """A training on an upload, whose file then becomes the model's examples."""

    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        assert claim.model is not None
        self._store = store
        self._claim = claim
        self._name = claim.model
        self._dataset = store.blobs.fetch(claim.input_digest)
        self._model_file, self._embeddings = staging / "model.textcat", staging / "embeddings"
        self._described = claim.parameters.get("descriptions", {})

    def work(self) -> Callable[[Progress], Facts]:
        options, pool = self._claim.parameters["options"], StoredPool.of(self._dataset)
        trainer = Trainer(options, self._described, pool, self._embeddings)
        return partial(fit, self._dataset, trainer, self._model_file)

    def keep(self, facts: Facts) -> Callable[[Connection], JobResult]:
        store, claim, name = self._store, self._claim, self._name
        digest = store.blobs.put(self._model_file)
        # All that takes time is found here, outside the write lock.
        with DatasetFile(self._dataset) as file:
            labels, label_map = file.labels, file.label_map
            labels = [*labels, *sorted(self._described.keys() - set(map(str, labels)))]
            # Descriptions alone replace no upload.
            has_rows = file.count("representative") > 0
            roles = [role for role in file.roles if has_rows or role != "representative"]
            kept = KeptFiles.put(store, claim.input_digest, file, roles, self._embeddings)
            origin = Origin(
                kind="upload", label_map=label_map, examples=file.count("representative")
            )
            with store.database.reading() as connection:
                repeated = repeated_corrections(connection, name, file)
                in_use = labels_in_use(connection, name)

        def record(connection: Connection) -> JobResult:
            active = recipe_of(connection, name, Recipe()).naming
            naming, identities = active.after_upload(labels, label_map, in_use)
            recipe = Recipe(claim.parameters["options"], naming).with_descriptions(
                self._described, label_map, facts.options.get("hierarchy")
            )
            activate = claim.parameters["activate"]
            version = store.registry.add(
                connection, name, digest, facts, activate=activate, recipe=recipe, origin=origin
            )
            if has_rows:
                carry_over_corrections(connection, name, repeated, claim.created_at)
            kept.make_current(connection, name, identities)
            notes = list(facts.warnings)
            if waiting := count_examples(connection, name)["correction"]:
                notes.append(
                    f"Stored corrections that this version was not trained on: {waiting:,}. "
                    f"POST /models/{name}/retrain adds them."
                )
            return JobResult({"report": facts.report, "activated": activate}, version, notes)

        return record


def queue_retraining(store: Store, attempt: Attempt, name: str, submission: Submission) -> str:
    def write(path: Path) -> Order:
        with store.database.reading() as connection:
            recipe, counts = recipe_of(connection, name), count_examples(connection, name)
            number = store.registry.shown(connection, name).version
            shown = store.registry.look_up(connection, VersionDetails, name, number)
            labels = recipe.naming.names_of(labels_in_use(connection, name))
        read = partial(
            _admit,
            for_model(submission, store, shown),
            path,
            store.settings,
            [*labels, *shown.labels],
            shown.options.get("hierarchy"),
        )
        order = read_within_limits(read, submission.files(), store.settings)
        described = order.parameters.get("descriptions", recipe.descriptions)
        if not (counts["representative"] or counts["correction"] or described):
            raise ServiceError.no_examples(name)
        changes = {"options": order.options, **order.parameters}
        permitted_options(_with_new_options(recipe, changes).options, store.settings)
        return Order(name, order.options, {"retrain": True, **order.parameters})

    return queue_dataset(
        "train", store, attempt.with_content(submission.fields(), *submission.files()), write
    )


def _admit(
    submission: Submission,
    destination: Path,
    settings: Settings,
    labels: list[Label],
    separator: str | None,
    max_bytes: int,
) -> Order:
    order, dataset = submission.read(max_bytes)
    if dataset.label_map and (separator := order.options.get("hierarchy", separator)):
        given, dataset = dataset.label_map, with_branches_mapped(dataset, labels, separator)
        order.parameters["label_map"] = given | (dataset.label_map or {})
    if dataset.validation:
        check_validation(dataset, settings)
    write_within_limits(dataset, destination, settings)
    return order


def _with_new_options(active: Recipe, parameters: dict[str, Any]) -> Recipe:
    return active.with_labels_renamed(parameters["label_map"]).with_options(parameters["options"])


class RetrainingTask:
    """A retraining, on the version that is active when it starts and the examples stored then."""

    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        assert claim.model is not None
        self._store = store
        self._claim = claim
        self._name = claim.model
        self._request = store.blobs.fetch(claim.input_digest)
        self._model_file, self._embeddings = staging / "model.textcat", staging / "embeddings"
        with DatasetFile(self._request) as file, store.database.reading() as connection:
            number = store.registry.shown(connection, self._name).version
            self._base = store.registry.look_up(connection, VersionDetails, self._name, number)
            recipe = recipe_of(connection, self._name)
            in_use = labels_in_use(connection, self._name)
            self._meanings = meanings_in_use(connection, self._name)
            counts = count_examples(connection, self._name)
            self._origin = Origin(
                kind="retraining",
                built_on=number,
                label_map=file.label_map,
                options=claim.parameters["options"],
                examples=counts["representative"] + counts["correction"],
                posted=count_posted(connection, self._name, self._base.posted_until),
                posted_until=connection.execute(select(NOW)).scalar_one(),
            )
            has_new_pool = "unlabelled" in file.roles
            self._identities, label_map = recipe.naming.identify(file.labels), file.label_map
        self._pool = StoredPool.of(self._request) if has_new_pool else store.pool(self._name)
        in_use.update(flatten(self._identities | recipe.naming.identify(self._base.labels)))
        present = recipe.naming.names_of(in_use)
        self._warnings = list(unused_label_map_warnings(label_map, present, "example"))
        naming = recipe.naming.renamed(label_map, in_use)
        recipe = replace(_with_new_options(recipe, claim.parameters), naming=naming)
        separator = recipe.options.get("hierarchy", self._base.options.get("hierarchy"))
        described = claim.parameters.get("descriptions")
        self._recipe = recipe.with_descriptions(described, label_map, separator)

    def work(self) -> Callable[[Progress], tuple[Facts, Promotion]]:
        base, store = self._base, self._store
        active = (
            store.registry.stored(base.name, base.version, base.digest) if base.active else None
        )
        options = permitted_options(self._recipe.options, store.settings)
        plan = Plan(
            examples=store.examples(self._name).for_child(),
            request=self._request,
            naming=self._recipe.naming,
            apart=self._recipe.naming.names_apart(self._meanings),
            validation_identities=self._identities,
            trainer=Trainer(options, self._recipe.descriptions, self._pool, self._embeddings),
            labels=base.labels,
            multi_label=base.multi_label,
            fields=base.fields,
            active=active,
            active_since=base.created_at.timestamp(),
        )
        return partial(refit, plan, self._model_file)

    def keep(self, result: tuple[Facts, Promotion]) -> Callable[[Connection], JobResult]:
        facts, promotion = result
        check_labels(facts.labels, self._store.settings)
        facts = facts.model_copy(update={"warnings": [*self._warnings, *facts.warnings]})
        store, roles = self._store, ("validation", "unlabelled")
        with DatasetFile(self._request) as file:
            kept = KeptFiles.put(
                store, self._claim.input_digest, file, roles, self._embeddings, self._pool
            )
        return partial(self._record, store.blobs.put(self._model_file), kept, facts, promotion)

    def _record(
        self,
        digest: str,
        kept: KeptFiles,
        facts: Facts,
        promotion: Promotion,
        connection: Connection,
    ) -> JobResult:
        registry, name, claim = self._store.registry, self._name, self._claim
        shown = registry.shown(connection, name)
        if shown.active and (shown.version != self._base.version or not self._base.active):
            reason = f"Version {shown.version} became active meanwhile. Retrain to build on it."
            promotion = Promotion(False, reason)
        activate, reason = promotion.advised, promotion.reason
        if isinstance(claim.parameters["activate"], bool):
            activate = claim.parameters["activate"]
            reason = f"The request set activate to {str(activate).lower()}. {reason}"
        version = registry.add(
            connection,
            name,
            digest,
            facts,
            activate=activate,
            recipe=self._recipe,
            origin=self._origin,
        )
        kept.make_current(connection, name, self._identities)
        result = {
            "report": facts.report,
            "activated": activate,
            "reason": reason,
            "built_on": self._base.version,
            "comparison": promotion.comparison and asdict(promotion.comparison),
        }
        return JobResult(result, version, facts.warnings)
