"""The renames that wait for a retraining, as a label map on the active version's names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select, update

from textcat_service.database.schema import models

Renamings = dict[str, str]


def stored_renamings(connection: Connection, name: str) -> Renamings:
    return dict(connection.scalar(select(models.c.renamings).filter_by(name=name)) or {})


def store_renamings(connection: Connection, name: str, renamings: Renamings) -> None:
    changes = {old: new for old, new in renamings.items() if old != new}
    connection.execute(update(models).filter_by(name=name).values(renamings=changes))


def renamed(waiting: Renamings, labels: Iterable[str], old: str, new: str) -> Renamings:
    """Return them with `new` for every label that would have been called `old`."""
    return waiting | {label: new for label in labels if waiting.get(label, label) == old}


def left_after(waiting: Renamings, labels: Iterable[str], done: Mapping[str, object]) -> Renamings:
    """Return what still waits, in the names of a version whose label map was `done` to `labels`."""
    wanted = defaultdict(set)
    for label in {*labels, *waiting}:
        wanted[str(done.get(label, label))].add(waiting.get(label, label))
    touched = {str(done.get(label, label)) for label in waiting}
    # Labels that it has merged can no longer go different ways.
    return {label: wanted[label].pop() for label in touched if len(wanted[label]) == 1}
