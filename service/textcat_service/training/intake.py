"""Read and check a request to train, so that a bad one is refused before it becomes a job."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

import textcat
from textcat.corpus import Corpus, Label
from textcat.examples import Examples
from textcat.options.resolved import Options
from textcat.readers.limits import TooLargeError
from textcat_service.ceilings import check_labels, permitted_options
from textcat_service.child import Child
from textcat_service.problems import ServiceError, parse_json
from textcat_service.settings import Settings
from textcat_service.training.dataset import Dataset
from textcat_service.training.requests import Document, TrainForm, TrainRequest

# Reading holds the GIL. Beyond this size, that costs other requests more than a process does.
_LARGEST_READ_IN_PROCESS = 2_000_000

_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Order:
    """A request without its documents."""

    name: str
    options: dict[str, Any]
    activate: bool


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str


@dataclass(frozen=True)
class JsonSubmission:
    body: Path

    def files(self) -> list[Path]:
        return [self.body]

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        request = parse_json(TrainRequest, self.body.read_bytes())
        validation = None if request.validation is None else _corpus(request.validation)
        return (
            _order(request.name, request.options or {}, request.activate),
            Dataset(_corpus(request.documents), validation, request.label_map),
        )


@dataclass(frozen=True)
class FormSubmission:
    form: TrainForm
    file: Upload
    validation: Upload | None

    def files(self) -> list[Path]:
        return [upload.path for upload in (self.file, self.validation) if upload]

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        form = self.form
        order = _order(form.name, (form.options or {}) | (form.model_extra or {}), form.activate)
        corpus = self._read_file(self.file, max_bytes, form.sheet)
        validation = self._read_file(self.validation, max_bytes) if self.validation else None
        return order, Dataset(corpus, validation, form.label_map)

    def _read_file(self, upload: Upload, max_bytes: int, sheet: str | None = None) -> Corpus:
        form = self.form
        return textcat.read(
            upload.path,
            text=form.text,
            label=form.label,
            id=form.id,
            sheet=sheet,
            name=upload.filename,
            max_bytes=max_bytes,
        )


Submission = JsonSubmission | FormSubmission


def admit(submission: Submission, destination: Path, settings: Settings) -> Order:
    """Check a submission and write its dataset to `destination`."""
    small = min(_LARGEST_READ_IN_PROCESS, settings.max_upload_bytes)
    if sum(path.stat().st_size for path in submission.files()) <= small:
        with suppress(TooLargeError):  # Only unpacking a file shows how large it is.
            return _admit(submission, destination, settings, small)
    with Child(partial(_admit_large, submission, destination, settings)) as child:
        return child.result()


def _admit_large(
    submission: Submission, destination: Path, settings: Settings, _progress: object
) -> Order:
    try:
        return _admit(submission, destination, settings, settings.max_upload_bytes)
    except TooLargeError:
        raise ServiceError.over_limit(
            413, "The upload has too many bytes once decompressed", settings, "max_upload_bytes"
        ) from None


def _admit(submission: Submission, destination: Path, settings: Settings, max_bytes: int) -> Order:
    order, dataset = submission.read(max_bytes)
    _check_servable(Examples.of(dataset.corpus, label_map=dataset.label_map), settings)
    if dataset.validation is not None:
        try:
            validation = Examples.labelled(dataset.validation, label_map=dataset.label_map)
            _check_servable(validation, settings)
        except textcat.DataError as error:
            raise textcat.DataError(f"validation: {error}") from None
    dataset.write(destination)
    return replace(order, options=permitted_options(order.options, settings))


def _order(name: str, options: dict[str, Any], activate: bool) -> Order:
    Options.parse(options)
    return Order(name, options, activate)


def _corpus(documents: Sequence[Document]) -> Corpus:
    labels: list[object] = [document.label for document in documents]
    if any(document.labels is not None for document in documents):
        labels = [[each.label] if each.labels is None else each.labels for each in documents]
    ids = None
    if any(document.id is not None for document in documents):
        ids = [row if each.id is None else each.id for row, each in enumerate(documents)]
    texts = [document.text for document in documents]
    return Corpus(texts, cast("list[Label] | list[list[Label]]", labels), ids=ids)


def _check_servable(examples: Examples, settings: Settings) -> None:
    check_labels(examples.labels, settings)
    for row, text in zip(examples.rows, examples.texts, strict=True):
        if len(text) > settings.max_text_characters:
            what = f"The text in row {row} has {len(text):,} characters"
            raise ServiceError.over_limit(422, what, settings, "max_text_characters")
    # Labels and ids come back in replies, and UTF-8 cannot carry half of a surrogate pair.
    for key in chain(examples.labels, examples.ids):
        if isinstance(key, str) and _SURROGATE.search(key):
            raise textcat.DataError(f"The label or id {key!r:.80} is not valid Unicode. Retype it.")
