"""0.1.0's data opens whole on either back end, even if its migration is killed at any point."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from tests.promises.data_folder import reply_to
from tests.promises.releases import RELEASES, differences, read_json
from tests.promises.test_data_folder import (
    FOR_EVER,
    ON_POSTGRESQL,
    check_queued_jobs_finish,
    check_retraining,
    make_traffic_recent,
)
from tests.service import backends
from tests.service.harness import Server, Worker, environment
from textcat_service.blobs import open_blobs
from textcat_service.database.opening import open_database
from textcat_service.settings import Settings

KEPT = RELEASES[0] / "service"
KILLED_BEFORE = """
import os, sys, sqlalchemy
from textcat_service.settings import Settings
from textcat_service.store import Store

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.strip().startswith(sys.argv[1]):
        os._exit(9)

Store(Settings())
"""
MOMENTS = [
    "CREATE TABLE holdings",
    "INSERT INTO datasets",
    "UPDATE jobs SET input_digest",
    "ALTER TABLE jobs RENAME",
    "UPDATE alembic_version",
]


@pytest.mark.parametrize("database", ["sqlite", ON_POSTGRESQL])
def test_a_killed_migration_is_done_again(database, tmp_path):
    kept = read_json(KEPT / "replies.json")
    data = shutil.copytree(KEPT / "data", tmp_path / "textcat-data")
    make_traffic_recent(data)
    settings = FOR_EVER | (on_postgresql(data) if database == "postgresql" else {})
    for moment in MOMENTS:
        start = [sys.executable, "-c", KILLED_BEFORE, moment]
        killed = subprocess.run(start, cwd=tmp_path, env=environment(settings), check=False)
        assert killed.returncode == 9, moment

    with Server(tmp_path, "--no-jobs", embedded=True, **settings) as server:
        replies = {request: reply_to(server, request) for request in kept}
        assert list(differences(kept, replies)) == []
        with Worker(tmp_path, **settings):
            check_queued_jobs_finish(server, kept)
            check_retraining(server, kept)
        check_erasing_reaches_what_was_stored_before(server, kept)


def check_erasing_reaches_what_was_stored_before(server, kept):
    [scored] = (path for path in kept if path.startswith("/jobs/") and path.endswith("/file"))
    server.http.delete("/models/queued").raise_for_status()  # It has the same examples.
    server.erase("support", "T-0-0").raise_for_status()
    assert server.places_with("my security key broke in half") == []
    assert server.http.get(scored).is_success
    server.post("support", {"id": "scored", "text": "where is my package", "label": "billing"})
    server.erase("support", "scored").raise_for_status()
    assert server.http.get(scored).status_code == 410


def on_postgresql(data):
    """Move a folder's rows and files, as they are, into the first schema on the shared back end."""
    backend = backends.fresh_settings()
    settings = Settings(data=data, **backend)
    source = sa.create_engine(f"sqlite:///{data / 'registry.sqlite'}", poolclass=sa.NullPool)
    with (
        closing(open_database(settings, migrate=False)) as target,
        target.writing() as writing,
        source.connect() as reading,
    ):
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", "textcat_service.database:migrations")
        command.upgrade(config, "0001")
        (tables := sa.MetaData()).reflect(writing)
        for table in tables.sorted_tables:
            rows = [dict(row) for row in reading.execute(table.select()).mappings()]
            if rows and table.name not in ("identity", "alembic_version"):
                writing.execute(table.insert(), rows)
    blobs = open_blobs(settings)
    for file in list((data / "blobs").iterdir()):
        blobs.put(file)
    shutil.rmtree(data)
    return backend
