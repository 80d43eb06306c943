"""Versions that are made without training: imported, or with other decision options."""

from pathlib import Path
from typing import Any

import textcat
from textcat.hosting import load_with_encoders
from textcat_service.limits import check_labels
from textcat_service.models.catalog import Facts, Origin, Version, VersionDetails
from textcat_service.models.registry import recipe_of
from textcat_service.problems import ServiceError
from textcat_service.retries import Attempt
from textcat_service.store import Store
from textcat_service.unicode import sendable


def import_file(
    store: Store, attempt: Attempt, name: str, staged: Path, *, activate: bool
) -> VersionDetails:
    attempt = attempt.with_content(activate, staged)
    try:
        model = load_with_encoders(staged, store.settings.encoder_names, mapped=True)
    except textcat.ModelFileError as error:
        raise ServiceError(422, str(error).replace(str(staged), "The upload")) from None
    if sendable(model.labels) != model.labels:
        raise ServiceError(422, "A label of the model is not valid Unicode. Retype it, and train.")
    check_labels(model.labels, store.settings)
    facts = Facts.of(model, staged.stat().st_size)
    return store.add_version(attempt, name, staged, facts, activate=activate)


def change_decision(
    store: Store,
    attempt: Attempt,
    name: str,
    options: dict[str, Any],
    built_on: int | None,
    activate: bool,
) -> VersionDetails:
    attempt = attempt.with_content([options, activate])
    if version := store.made_before(attempt):
        return store.registry.version_details(name, version)
    with store.database.reading() as connection:
        base = store.registry.look_up(connection, Version, name, built_on)
        recipe = recipe_of(connection, name, version=base.version).with_options(options)
    model = store.registry.load(base).with_options(**options)
    origin = Origin(
        kind="decision",
        built_on=base.version,
        options=sendable(options),
        examples=base.origin.examples if base.origin else None,
        posted_until=base.posted_until,
    )
    replaces = None if built_on else base.version
    with store.blobs.staging() as staging:
        path = staging / "model.textcat"
        model.save(path)
        facts = Facts.of(model, path.stat().st_size)
        return store.add_version(
            attempt,
            name,
            path,
            facts,
            activate=activate,
            replaces=replaces,
            recipe=recipe,
            origin=origin,
        )
