"""How a file would be read, for someone to check before training on it."""

from collections import Counter
from functools import partial
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from textcat import Corpus, DataError
from textcat.hosting import (
    Label,
    RowId,
    TooLargeError,
    first_rows,
    listed,
    open_pool,
    reason_for,
    training_examples,
)
from textcat_service.settings import Settings
from textcat_service.training.intake import FormSubmission, Submission
from textcat_service.training.offloading import read_within_limits
from textcat_service.training.requests import DocumentsForm
from textcat_service.unicode import sendable

_ROWS_SHOWN = 10
_CHARACTERS_SHOWN = 500
_LABELS_SHOWN = 10_000


class ShownDocument(BaseModel):
    id: RowId
    text: str
    labels: list[Label]


class LabelCount(BaseModel):
    label: Label
    rows: int


class Preview(BaseModel):
    """Cells and texts are cut at 500 characters."""

    columns: list[str] = Field(description="All of a file's columns.")
    first_rows: list[list[str]] = Field(description="Its first rows, with a cell for each column.")
    text_columns: list[str] = []
    label_columns: list[str] = []
    time_column: str | None = None
    group_column: str | None = None
    possible_groups: list[str] = Field([], description="Columns that look like a `group`.")
    fields: list[str] = []
    possible_fields: list[str] = Field([], description="Columns that look like `fields`.")
    reasons: dict[str, str] = Field({}, description="Why each column that nobody named was taken.")
    rows: int = Field(0, description="How many documents were read.")
    documents: list[ShownDocument] = Field([], description="The first of them.")
    multi_label: bool = False
    labels: list[LabelCount] = Field([], description="The commonest first; 10,000 at most.")
    label_count: int = Field(0, description="How many distinct labels there are.")
    warnings: list[str] = []
    obstacle: str | None = Field(None, description="Why training would refuse these documents.")


def preview(submission: Submission, settings: Settings) -> Preview:
    return read_within_limits(partial(_preview, submission), submission.files(), settings)


def _preview(submission: Submission, max_bytes: int) -> Preview:
    shown: dict[str, Any] = {"columns": [], "first_rows": []}
    if isinstance(submission, FormSubmission):
        shown |= _table(submission, max_bytes)
    # Whoever must choose other columns needs to see them, so a fault here is part of the reply.
    try:
        if isinstance(submission, FormSubmission) and not getattr(
            submission.form, "labelled", True
        ):
            return Preview(**sendable(shown | _pool(submission, max_bytes)))
        corpus = submission.read(max_bytes)[1].corpus
        shown |= _documents(corpus)
        if isinstance(submission, FormSubmission):
            shown["reasons"] = _reasons(corpus, submission.form)
        shown["warnings"] = list(training_examples(corpus).warnings)
    except TooLargeError:
        raise
    except DataError as error:
        shown["obstacle"] = str(error)
    return Preview(**sendable(shown))


def _table(submission: FormSubmission, max_bytes: int) -> dict[str, Any]:
    form, upload = submission.form, submission.file
    assert upload is not None
    file = upload.to_read(form.sheet, form.encoding, max_bytes)
    columns, rows, warnings = first_rows(file, form.wanted(), _ROWS_SHOWN)
    cells = [[cell[:_CHARACTERS_SHOWN] for cell in row] for row in rows]
    return {"columns": columns, "first_rows": cells, "warnings": warnings}


def _pool(submission: FormSubmission, max_bytes: int) -> dict[str, Any]:
    form, upload = submission.form, submission.file
    assert upload is not None
    with open_pool(upload.to_read(form.sheet, form.encoding, max_bytes), form.text) as pool:
        documents: list[dict[str, object]] = [
            {"id": row.id or row.number, "text": row.text[:_CHARACTERS_SHOWN], "labels": []}
            for row in islice(pool.rows, _ROWS_SHOWN)
        ]
        return {
            "text_columns": pool.text_columns,
            "documents": documents,
            "rows": len(documents) + sum(1 for _ in pool.rows),
            "warnings": list(pool.notes),
        }


def _reasons(corpus: Corpus, form: DocumentsForm) -> dict[str, str]:
    reasons = {} if form.text else {name: reason_for(name, "text") for name in corpus.text_columns}
    if not (form.label or form.levels):
        reasons |= {name: reason_for(name, "label") for name in corpus.label_columns}
    if corpus.time_is_guessed and corpus.time_column:
        reasons[corpus.time_column] = "It looks like the date of arrival."
    return reasons


def _documents(corpus: Corpus) -> dict[str, Any]:
    lists = list(map(listed, corpus.labels))
    counts = Counter(label for labels in lists for label in labels)
    documents = zip(corpus.ids or range(len(corpus)), corpus.texts, lists, strict=True)
    return {
        "text_columns": corpus.text_columns,
        "label_columns": corpus.label_columns,
        "time_column": corpus.time_column,
        "group_column": corpus.group_column,
        "possible_groups": corpus.possible_groups,
        "fields": list(corpus.fields or ()),
        "possible_fields": corpus.possible_fields,
        "rows": len(corpus),
        "documents": [
            {"id": id, "text": text[:_CHARACTERS_SHOWN], "labels": labels}
            for id, text, labels in islice(documents, _ROWS_SHOWN)
        ],
        "multi_label": not all(isinstance(each, Label) for each in corpus.labels),
        "labels": [
            {"label": label, "rows": rows} for label, rows in counts.most_common(_LABELS_SHOWN)
        ],
        "label_count": len(counts),
        "warnings": corpus.warnings,
    }
