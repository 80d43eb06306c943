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


def left_after(waiting: Renamings, names: Mapping[str, object]) -> Renamings:
    """Return what still waits under a version that has these `names` for the labels."""
    wanted = defaultdict(set)
    for label, name in names.items():
        wanted[name].add(waiting.get(label, label))
    touched = {names[label] for label in waiting} - {None}
    # Labels that it has merged can no longer go different ways.
    return {str(name): wanted[name].pop() for name in touched if len(wanted[name]) == 1}
