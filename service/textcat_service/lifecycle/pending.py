"""What awaits a model's next retraining, kept here so that any client can take the work up."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from textcat.hosting import RowId
from textcat_service.database.schema import reviews
from textcat_service.lifecycle.corrections import ListedExample
from textcat_service.models.current_datasets import labels_in_use
from textcat_service.models.examples import count_posted
from textcat_service.models.registry import recipe_of
from textcat_service.models.renamings import renamed, store_renamings, stored_renamings
from textcat_service.problems import ServiceError
from textcat_service.store import Store
from textcat_service.unicode import sendable

_EXAMPLES_SHOWN = 20


def _check_label(label: str) -> str:
    if not label.strip() or sendable(label) != label:
        raise ValueError("give a name")
    return label


class Renaming(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    old: str = Field(description="A label, as it would be called after the waiting renames.")
    new: Annotated[str, Field(max_length=1000), AfterValidator(_check_label)]


class Pending(BaseModel):
    label_map: dict[str, str] = Field(description="The waiting renames, to send to /retrain.")
    labels: list[str] = Field(description="The active version's, and those of stored examples.")
    posted: int = Field(description="The examples posted since the active version was trained.")
    latest: list[ListedExample] = Field(description="The last 20 of those, the newest first.")
    reviewed: list[RowId] = Field(description="The ids of the examples posted as `reviewed`.")


def pending(store: Store, name: str) -> Pending:
    with store.examples(name).open() as stored:
        connection = stored.connection
        since = store.registry.shown(connection, name).posted_until
        labels, waiting = _labels(store, connection, name), stored_renamings(connection, name)
        return Pending(
            label_map={old: new for old, new in waiting.items() if old in labels},
            labels=labels,
            posted=count_posted(connection, name, since),
            latest=list(map(ListedExample.of, stored.latest_posted(since, _EXAMPLES_SHOWN))),
            reviewed=list(connection.scalars(select(reviews.c.id).filter_by(name=name))),
        )


def rename(store: Store, name: str, renaming: Renaming) -> Pending:
    with store.database.writing() as connection:
        labels, waiting = _labels(store, connection, name), stored_renamings(connection, name)
        if renaming.old not in (waiting.get(label, label) for label in labels):
            raise ServiceError(409, f"No label is called {renaming.old!r:.80} any more.")
        store_renamings(connection, name, renamed(waiting, labels, renaming.old, renaming.new))
    return pending(store, name)


def undo_renaming(store: Store, name: str, label: str) -> Pending:
    with store.database.writing() as connection:
        store_renamings(connection, name, stored_renamings(connection, name) | {label: label})
    return pending(store, name)


def _labels(store: Store, connection: Connection, name: str) -> list[str]:
    own = map(str, store.registry.shown(connection, name).labels)
    return sorted(
        {*own, *recipe_of(connection, name).naming.names_of(labels_in_use(connection, name))}
    )
