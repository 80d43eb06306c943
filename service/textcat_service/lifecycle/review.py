"""What a person should look at next: a model's mistakes, and its examples' doubtful labels."""

from dataclasses import replace
from functools import partial
from heapq import nlargest
from operator import itemgetter
from pathlib import Path

from pydantic import BaseModel, Field

from textcat import Model
from textcat.hosting import Label, confusion_rows, spelt_out
from textcat_service.datasets.dataset import Dataset
from textcat_service.lifecycle.corrections import ListedExample
from textcat_service.limits import permitted_options
from textcat_service.models.catalog import VersionDetails
from textcat_service.models.examples import Example, ExampleSource, Role
from textcat_service.problems import ServiceError
from textcat_service.retries import Attempt
from textcat_service.store import Store
from textcat_service.training.as_corpus import corpus_of, of_one_type
from textcat_service.training.offloading import run_on_examples
from textcat_service.training.requests import Order
from textcat_service.training.tasks import queue_dataset


class GuessedExample(ListedExample):
    confidence: float = Field(description="In the guess, when the report was made.")


class Cell(BaseModel):
    examples: list[GuessedExample] = Field(
        description="As far as they are still stored; the most confident guess first."
    )


def cell(store: Store, name: str, model: Model, label: str, guess: str, limit: int) -> Cell:
    validated = model.report and model.report.measured_on.source == "validation"
    role: Role = "validation" if validated else "representative"
    with store.examples(name).open() as stored:
        found = confusion_rows(
            model, label, guess, stored.read(role), partial(_as_measured, model.fields)
        )
        surest = nlargest(limit, found, key=itemgetter(1))
    examples = [
        GuessedExample(**dict(ListedExample.of(example)), confidence=confidence)
        for example, confidence in surest
    ]
    return Cell(examples=examples)


def _as_measured(names: list[str], example: Example) -> str:
    return spelt_out(
        example.text, {name: (example.extras.fields or {}).get(name) for name in names}
    )


def queue_audit(store: Store, attempt: Attempt, name: str) -> str:
    """Audit the examples that a retraining would learn from, with the active version's options."""

    with store.database.reading() as connection:
        number = store.registry.shown(connection, name).version
        model = store.registry.look_up(connection, VersionDetails, name, number)

    def write(path: Path) -> Order:
        work = partial(_write_examples, model.labels, model.multi_label, path)
        run_on_examples(work, store.examples(name), store.settings, path.parent)
        options = {option: value for option, value in model.options.items() if value is not None}
        return Order(name, permitted_options(options, store.settings))

    return queue_dataset("audit", store, attempt, write, model)


def _write_examples(
    labels: list[Label], multi_label: bool, path: Path, source: ExampleSource
) -> None:
    with source.open() as stored:
        examples = (each for each in stored.read() if each.role != "validation")
        [corpus] = of_one_type([corpus_of(examples, multi_label, None)], labels)
    if not corpus:
        raise ServiceError.no_examples(source.name)
    Dataset(replace(corpus, groups=None, times=None), given_ids=corpus.ids or ()).write(path)
