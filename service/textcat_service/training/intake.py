"""Read and check a request's documents, so that a bad one is refused before it becomes a job."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

import textcat
from textcat import Corpus
from textcat.hosting import (
    Examples,
    InputFile,
    Label,
    Options,
    PoolRow,
    Precedent,
    RowId,
    Wanted,
    for_branches,
    listed,
    open_pool,
    read_corpus,
    read_descriptions,
    training_examples,
    unescaped,
    with_other_columns_checked,
)
from textcat_service.datasets.dataset import Dataset, Unlabelled
from textcat_service.limits import check_labels, permitted_options
from textcat_service.models.catalog import Version
from textcat_service.problems import ServiceError, parse_json
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.offloading import read_within_limits
from textcat_service.training.requests import (
    Document,
    DocumentsForm,
    DocumentsRequest,
    Order,
    RetrainForm,
    RetrainRequest,
    TrainForm,
    UnlabelledDocument,
)

EXPORT_COLUMNS = "id", "text", "label", "role"
_CSV_EXPORT = re.compile(
    rb"(\xef\xbb\xbf)?"
    + rb"[,;\t]".join(b'"?%s"?' % name.encode() for name in EXPORT_COLUMNS)
    + rb'([,;\t]"?time"?[,;\t]"?group.*)?\s*'
)

_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str

    def to_read(self, sheet: str | None, encoding: str | None, max_bytes: int | None) -> InputFile:
        return InputFile(self.path, self.filename, sheet, encoding, max_bytes)


@dataclass(frozen=True)
class JsonSubmission:
    shape: type[DocumentsRequest | RetrainRequest]
    body: Path

    def files(self) -> list[Path]:
        return [self.body]

    def fields(self) -> object:
        return None

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        request = parse_json(self.shape, self.body.read_bytes() or b"{}")
        documents, checks = getattr(request, "documents", []), getattr(request, "validation", None)
        validation = None if checks is None else _corpus_of(checks)
        ids = [each.id for each in documents], [each.id for each in checks or []]
        label_map = getattr(request, "label_map", None)
        dataset = Dataset(_corpus_of(documents), validation, label_map, *ids)
        if (pool := getattr(request, "unlabelled", None)) is not None:
            dataset = replace(dataset, unlabelled=Unlabelled(_pool_rows(pool), {}))
        return request.order().with_descriptions(getattr(request, "descriptions", None)), dataset


@dataclass(frozen=True)
class FormSubmission:
    form: DocumentsForm
    file: Upload | None = None
    validation: Upload | None = None
    descriptions: Upload | None = None
    unlabelled: Upload | None = None
    like: Precedent = field(default_factory=Precedent)
    """Of the model that the files are for."""

    def files(self) -> list[Path]:
        uploads = self.file, self.validation, self.descriptions, self.unlabelled
        return [upload.path for upload in uploads if upload]

    def fields(self) -> object:
        return self.form.model_dump(mode="json")

    def read(self, max_bytes: int) -> tuple[Order, Dataset]:
        form = self.form
        order, wanted = form.order(), replace(form.wanted(), like=self.like)
        corpus, validation, sheet = Corpus([], []), None, form.sheet
        if self.file:
            corpus, sheet = _read(self.file.to_read(sheet, form.encoding, max_bytes), wanted), None
            wanted = replace(wanted, like=Precedent.of(corpus))
        elif self.unlabelled and not self.validation and wanted.needs_labels:
            raise textcat.DataError(
                "label, time, group, fields and levels are columns of a labelled file, and there "
                "is none. Of unlabelled rows, only the text is used."
            )
        if self.validation:
            wanted = replace(wanted, time=False, group=None)
            validation = _read(self.validation.to_read(sheet, form.encoding, max_bytes), wanted)
        if any(
            any(each.suggested or ())
            for each in (validation, corpus if isinstance(form, TrainForm) else None)
            if each
        ):
            raise textcat.DataError(
                "Suggested rows are too hard to measure on. Post their sheet to the model's "
                "examples, as corrections."
            )
        label_map = form.label_map if isinstance(form, TrainForm | RetrainForm) else None
        ids = _ids_in_file(corpus), _ids_in_file(validation)
        dataset = Dataset(corpus, validation, label_map, *ids)
        if self.descriptions:
            file = self.descriptions.to_read(None, form.encoding, max_bytes)
            order = order.with_descriptions(read_descriptions(file))
        if self.unlabelled:
            file = self.unlabelled.to_read(sheet, form.encoding, max_bytes)
            pool = unlabelled_in(file, form.text, wanted.like.text_columns)
            dataset = replace(dataset, unlabelled=pool)
        return order, dataset


def unlabelled_in(file: InputFile, text: Sequence[str], usual: Sequence[str] = ()) -> Unlabelled:
    """Return a pool whose file is opened only when its rows are asked for, and never held."""
    notes: dict[str, Any] = {}

    def rows() -> Iterator[PoolRow]:
        with open_pool(file, text, usual=usual) as pool:
            yield from pool.rows
            notes.update(text_columns=pool.text_columns, warnings=list(pool.notes))

    return Unlabelled(rows(), notes)


def _pool_rows(given: Sequence[str | UnlabelledDocument]) -> Iterator[PoolRow]:
    for row, each in enumerate(given):
        id, text = (None, each) if isinstance(each, str) else (each.id, each.text)
        if text.strip():
            yield PoolRow(row, None if id == "" else id, text)


def write_within_limits(dataset: Dataset, destination: Path, settings: Settings) -> None:
    """Write a dataset, and check its pool on the way."""

    def checked(rows: Iterable[PoolRow]) -> Iterator[PoolRow]:
        for row in rows:
            _check_length(row.text, f"{row.number} of unlabelled", settings)
            _check_key(row.id)
            yield row

    if pool := dataset.unlabelled:
        dataset = replace(dataset, unlabelled=pool._replace(rows=checked(pool.rows)))
    dataset.write(destination)


def _read(file: InputFile, wanted: Wanted) -> Corpus:
    corpus = read_corpus(file, wanted)
    with cast("Path", file.source).open("rb") as content:
        if not _CSV_EXPORT.fullmatch(content.readline(100)):
            return corpus
    # In our own CSV exports, an apostrophe before a formula is no part of the cell.
    columns = {name: getattr(corpus, name) for name in ("texts", "labels", "ids", "groups")}

    def plain(given: dict[str, Any]) -> dict[str, Any]:
        return {
            name: [unescaped(cell) if isinstance(cell, str) else cell for cell in column]
            for name, column in given.items()
            if column is not None
        }

    return replace(corpus, fields=plain(corpus.fields or {}) or None, **plain(columns))


def _ids_in_file(corpus: Corpus | None) -> list[RowId | None]:
    """Return each row's id from the file's id column, or None where it has only a row number.

    A column's ids are read as strings, so an integer is a row number.
    """
    ids = corpus.ids if corpus else None
    return [id if isinstance(id, str) else None for id in ids or []]


Submission = JsonSubmission | FormSubmission


def for_model(submission: Submission, store: Store, version: Version) -> Submission:
    """Return a submission whose files are read to match a version's columns and labels."""
    if isinstance(submission, JsonSubmission) or not submission.files():
        return submission
    stored = store.registry.stored(version.name, version.version, version.digest)
    with store.examples(version.name).open() as examples:
        notes = examples.notes_on_upload()
    of_upload: dict[str, Any] = {
        name: notes.get(name) for name in ("time_column", "date_order", "group_column")
    }
    return replace(submission, like=replace(stored.precedent(), **of_upload))


def admit(
    submission: Submission, destination: Path, settings: Settings, *, to_train: bool = True
) -> Order:
    """Check a submission and write its dataset to `destination`. Training needs two labels."""
    read = partial(_admit, submission, destination, settings, to_train)
    return read_within_limits(read, submission.files(), settings)


def _admit(
    submission: Submission, destination: Path, settings: Settings, to_train: bool, max_bytes: int
) -> Order:
    order, dataset = submission.read(max_bytes)
    described = order.parameters.get("descriptions", {})
    if dataset.label_map and (
        separator := dataset.corpus.hierarchy or order.options.get("hierarchy")
    ):
        corpora = dataset.corpus, dataset.validation or dataset.corpus
        labels = {label for corpus in corpora for each in corpus.labels for label in listed(each)}
        dataset = with_branches_mapped(dataset, {*labels, *described}, separator)
    checked = training_examples if to_train else Examples.of
    _check_servable(
        checked(dataset.corpus, label_map=dataset.label_map, descriptions=described), settings
    )
    check_validation(dataset, settings)
    if (
        to_train
        and order.name
        and dataset.unlabelled is None
        and Options.parse(order.options).training.distil
    ):
        raise textcat.OptionError("distil needs texts for the encoder to teach on. Add unlabelled.")
    write_within_limits(dataset, destination, settings)
    return replace(order, options=permitted_options(order.options, settings))


def with_branches_mapped(dataset: Dataset, labels: Iterable[Label], separator: str) -> Dataset:
    """Stored labels are renamed one by one, so a branch's entry becomes one for each of them."""
    return replace(
        dataset, label_map=for_branches(dataset.label_map or {}, sorted(labels, key=str), separator)
    )


def check_validation(dataset: Dataset, settings: Settings) -> None:
    if dataset.validation is not None:
        try:
            validation = Examples.of(dataset.validation, label_map=dataset.label_map)
            _check_servable(validation, settings)
        except textcat.DataError as error:
            raise textcat.DataError(f"validation: {error}") from None


def _corpus_of(documents: Sequence[Document]) -> Corpus:
    labels: list[object] = [document.label for document in documents]
    if any(document.labels is not None for document in documents):
        labels = [[each.label] if each.labels is None else each.labels for each in documents]
    ids = None
    if any(document.id is not None for document in documents):
        ids = [row if each.id is None else each.id for row, each in enumerate(documents)]
    texts = [document.text for document in documents]
    times, groups = ([getattr(each, name) for each in documents] for name in ("time", "group"))
    corpus = Corpus(
        texts,
        cast("list[Label] | list[list[Label]]", labels),
        ids=ids,
        times=times if any(time is not None for time in times) else None,
        groups=groups if any(group is not None for group in groups) else None,
        fields=[each.fields for each in documents] if any(d.fields for d in documents) else None,
    )
    return with_other_columns_checked(corpus)


def _check_servable(examples: Examples, settings: Settings) -> None:
    check_labels(examples.label_set, settings)
    for row, text in zip(examples.rows, examples.texts, strict=True):
        _check_length(text, row, settings)
    for key in chain(examples.label_set, examples.ids):
        _check_key(key)


def _check_length(text: str, row: object, settings: Settings) -> None:
    if len(text) > settings.max_text_characters:
        what = f"The text in row {row} has {len(text):,} characters"
        raise ServiceError.over_limit(422, what, settings, "max_text_characters")


def _check_key(key: object) -> None:
    """Labels and ids come back in replies, and UTF-8 cannot carry half of a surrogate pair."""
    if isinstance(key, str) and _SURROGATE.search(key):
        raise textcat.DataError(f"The label or id {key!r:.80} is not valid Unicode. Retype it.")
