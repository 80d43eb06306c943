"""The jobs that score, audit and compare, and the analyses that a request waits for."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, get_args

from sqlalchemy import Connection

from textcat.hosting import Format, InputFile, Progress, open_table, texts_in_file
from textcat_service.analysis import work
from textcat_service.analysis.requests import OutputFormat, ScoreForm, UncertainForm
from textcat_service.child import run_in_child
from textcat_service.datasets.dataset import index_of
from textcat_service.datasets.text_index import cell_digests, write_index
from textcat_service.jobs.queue import Claim, JobResult
from textcat_service.models.catalog import Version
from textcat_service.models.registry import names_in
from textcat_service.retries import Attempt
from textcat_service.store import Store
from textcat_service.training.intake import Submission, Upload, admit, for_model
from textcat_service.training.offloading import read_within_limits
from textcat_service.training.requests import FileForm

Findings = dict[str, Any]


def evaluate(store: Store, version: Version, submission: Submission) -> work.Evaluation:
    model = store.registry.stored(version.name, version.version, version.digest)
    submission = for_model(submission, store, version)
    with store.blobs.staging() as staging:
        asked = admit(submission, staging / "dataset", store.settings, to_train=False).parameters
        against, renamed = None, {}
        if asked["against"]:
            old = store.registry.find(version.name, asked["against"])
            against = store.registry.stored(old.name, old.version, old.digest)
            labels = against.precedent().labels
            with store.database.reading() as connection:
                renamed = names_in(connection, old.name, old.version, version.version, labels)
        measure = partial(
            work.evaluate, model, against, renamed, asked["minimums"], staging / "dataset"
        )
        return run_in_child(measure, store.settings, staging)


def find_uncertain(
    store: Store, version: Version, form: UncertainForm, upload: Upload
) -> work.Uncertain:
    read_within_limits(partial(_check_readable, upload, form), [upload.path], store.settings)
    model = store.registry.stored(version.name, version.version, version.digest)
    file = InputFile(upload.path, upload.filename, form.sheet, form.encoding)
    find = partial(work.find_uncertain, model, file, form.limit, form.text)
    return run_in_child(find, store.settings, upload.path.parent)


def queue_scoring(
    store: Store, attempt: Attempt, version: Version, form: ScoreForm, upload: Upload
) -> str:
    """Check an upload, index its texts, store it as it is, and return the new job's id."""
    attempt = attempt.with_content(form.model_dump(mode="json"), upload.path)
    if job_id := store.made_before(attempt):
        return str(job_id)
    original = PureWindowsPath(upload.filename.removesuffix(".gz"))  # takes either kind of slash
    own_format = original.suffix.lower().removeprefix(".")
    format = form.format or (own_format if own_format in get_args(OutputFormat) else "csv")
    Format.of(format)
    model = store.registry.stored(version.name, version.version, version.digest)
    trained_on = model.precedent().text_columns
    read_within_limits(partial(_index, upload, form, trained_on), [upload.path], store.settings)
    arguments = form.model_dump(exclude={"format"}) | {"name": upload.filename, "extension": format}
    parameters = {"arguments": arguments, "output_name": f"{original.stem}-scored.{format}"}
    return store.add_job(attempt, "score", version.name, parameters, upload.path, uses=version)


def _index(upload: Upload, form: FileForm, trained_on: Sequence[str], max_bytes: int) -> None:
    file = InputFile(upload.path, upload.filename, form.sheet, form.encoding, max_bytes)
    write_index(index_of(upload.path), cell_digests(texts_in_file(file, form.text, trained_on)))


def _check_readable(upload: Upload, form: FileForm, max_bytes: int) -> None:
    with open_table(
        InputFile(upload.path, upload.filename, form.sheet, form.encoding, max_bytes), form.text
    ):
        pass


class ScoringTask:
    def __init__(self, store: Store, claim: Claim, staging: Path) -> None:
        self._store = store
        self._claim = claim
        self._output = staging / "scored"

    def work(self) -> Callable[[Progress], Findings]:
        claim = self._claim
        assert claim.model and claim.version and claim.version_digest  # noqa: PT018
        model = self._store.registry.stored(claim.model, claim.version, claim.version_digest)
        source = self._store.blobs.fetch(claim.input_digest)
        return partial(work.score, model, source, claim.parameters["arguments"], self._output)

    def keep(self, result: Findings) -> Callable[[Connection], JobResult]:
        file = {"name": self._claim.parameters["output_name"], "size": self._output.stat().st_size}
        digest = self._store.holdings.put_copy(self._output, self._claim.input_digest)

        def record(connection: Connection) -> JobResult:
            self._store.holdings.require(connection, digest)
            return JobResult(
                result | {"file": file}, self._claim.version, result["warnings"], digest
            )

        return record


class StudyTask:
    """An audit or a comparison, whose findings are all that it leaves."""

    def __init__(self, store: Store, claim: Claim, _staging: Path) -> None:
        self._store = store
        self._claim = claim

    def work(self) -> Callable[[Progress], Findings]:
        study = work.audit if self._claim.kind == "audit" else work.compare
        dataset = self._store.blobs.fetch(self._claim.input_digest)
        return partial(study, dataset, self._claim.parameters)

    def keep(self, result: Findings) -> Callable[[Connection], JobResult]:
        return lambda _connection: JobResult(result, self._claim.version, result["warnings"])
