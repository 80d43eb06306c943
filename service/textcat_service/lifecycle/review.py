"""What a person should look at next: a model's mistakes, and its examples' doubtful labels."""

from contextlib import closing
from heapq import nlargest
from operator import itemgetter
from pathlib import Path

from pydantic import BaseModel, Field

from textcat import Model
from textcat.hosting import confusion_rows
from textcat_service.lifecycle.corrections import ListedExample
from textcat_service.limits import permitted_options
from textcat_service.models.catalog import VersionDetails
from textcat_service.models.examples import Role, StoredExamples
from textcat_service.problems import ServiceError
from textcat_service.store import Store
from textcat_service.training.dataset import Dataset
from textcat_service.training.labelling import corpus_of, of_one_type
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
    with store.database.reading() as connection:
        recipe = store.registry.recipe(connection, name)
        with closing(StoredExamples(connection, name).read(role)) as stored:
            found = confusion_rows(model, label, guess, stored, lambda example: example.text)
            surest = nlargest(limit, found, key=itemgetter(1))
    examples = [
        GuessedExample(**dict(ListedExample.of(example, recipe)), confidence=confidence)
        for example, confidence in surest
    ]
    return Cell(examples=examples)


def queue_audit(store: Store, name: str) -> str:
    """Audit the examples that a retraining would learn from, with the active version's options."""
    with store.database.reading() as connection:
        number = store.registry.shown(connection, name).version
        model = store.registry.look_up(connection, VersionDetails, name, number)
        recipe = store.registry.recipe(connection, name)
        stored = (
            each for each in StoredExamples(connection, name).read() if each.role != "validation"
        )
        [corpus] = of_one_type([corpus_of(stored, recipe, model.multi_label)], model.labels)
    if not corpus:
        raise ServiceError.no_examples(name)

    def write(path: Path) -> Order:
        Dataset(corpus).write(path)
        options = {option: value for option, value in model.options.items() if value is not None}
        return Order(name, permitted_options(options, store.settings))

    return queue_dataset("audit", store, write)
