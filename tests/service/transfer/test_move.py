"""`textcat move`, and `textcat backup` of what it moved."""

import subprocess
from contextlib import closing

import pytest
from sqlalchemy import insert, select

from tests.service import backends
from tests.service.harness import PATIENCE, TEXTCAT, Server, environment, submit
from textcat import TextcatError
from textcat_service.blobs import digest_of
from textcat_service.database.schema import models, traffic
from textcat_service.problems import OutageError
from textcat_service.settings import Settings
from textcat_service.store import Store, is_blank
from textcat_service.transfer import copying
from textcat_service.transfer.backup import back_up
from textcat_service.transfer.move import move_folder

pytestmark = pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)


def run(folder, backend, *arguments):
    options = {"capture_output": True, "text": True, "timeout": PATIENCE}
    command = [TEXTCAT, *arguments]
    return subprocess.run(command, cwd=folder, env=environment(backend), check=False, **options)


def contents(folder):
    return {path: path.is_file() and digest_of(path) for path in folder.rglob("*")}


def seen_by_clients(server, scoring):
    paths = ["/models", "/models/m/versions/1", "/models/m/examples", "/jobs", "/models/m/file"]
    replies = [server.http.get(path) for path in [*paths, f"/jobs/{scoring}/file"]]
    replies.append(server.classify(model="m", text="refund my parcel", explain=True))
    return [reply.raise_for_status().content for reply in replies]


def post_example(server, id, text):
    body = {"documents": [{"id": id, "text": text, "label": "billing"}]}
    server.http.post("/models/m/examples", json=body).raise_for_status()


def state_of(folder, backend):
    """What no single reply shows: the traffic, and the number that the next example follows."""
    with (
        closing(Store(Settings(data=folder, **backend))) as store,
        store.database.reading() as connection,
    ):
        last_number = connection.scalar(select(models.c.last_example).filter_by(name="m"))
        return connection.execute(select(traffic)).all(), last_number


def test_a_folder_is_the_same_after_a_move_and_after_a_backup_of_that(tmp_path, small_file):
    backend = backends.fresh_settings()
    with Server(tmp_path, embedded=True) as server:
        server.train("m")
        server.http.patch("/models/m", json={"min_confidence": 0.1})
        server.put_model("gone", small_file("one"))
        server.http.delete("/models/gone")
        post_example(server, "nul\0", "a text with \0 and é")
        post_example(server, "last", "soon erased")
        server.http.delete("/models/m/examples/last").raise_for_status()
        upload = {"file": ("in.csv", b"text\nmy box is late\n")}
        scoring = server.http.post("/models/m/score", params={"wait": PATIENCE}, files=upload)
        scoring = scoring.json()["id"]
        expected = seen_by_clients(server, scoring)
        assert "is being served" in run(tmp_path, backend, "move").stderr
    counted, last_number = state = state_of(server.data, {})
    assert (len(counted), last_number) == (1, 8)

    before = contents(server.data)
    moved = run(tmp_path, backend, "move")
    assert "Moved 1 model, 2 versions, 7 examples, 2 jobs and 6 files." in moved.stdout, moved
    assert contents(server.data) == before
    assert state_of(tmp_path / "scratch", backend) == state

    with Server(tmp_path, "--data", "scratch", **backend) as replica:
        assert "textcat move --data copy" in run(tmp_path, backend, "backup", "copy").stdout
        assert seen_by_clients(replica, scoring) == expected
        assert replica.put_model("gone", small_file("two")).json()["version"] == 2
        post_example(replica, "next", "another text")
    assert state_of(tmp_path / "scratch", backend)[1] == last_number + 1
    assert state_of(tmp_path / "copy", {}) == state

    with Server(tmp_path, "--data", "copy", embedded=True) as restored:
        assert seen_by_clients(restored, scoring) == expected
        assert restored.put_model("gone", small_file("two")).json()["version"] == 2


@pytest.fixture
def backend(monkeypatch):
    settings = backends.fresh_settings()
    for name, value in settings.items():
        monkeypatch.setenv(f"TEXTCAT_{name.upper()}", value)
    return settings


def test_a_move_that_fails_leaves_no_rows_and_can_be_run_again(tmp_path, backend, monkeypatch):
    folder = tmp_path / "data"
    with closing(Store(Settings().embedded_in(folder))) as source:
        with source.blobs.staging() as staging:
            (staging / "file").write_bytes(b"documents")
            blob = source.blobs.fetch(source.blobs.put(staging / "file"))
        job = submit(source, "train", "m", {}, blob.name)
        with source.database.writing() as connection:
            connection.execute(insert(models).values(name="m", last_version=3))

    blob.write_bytes(b"damaged")
    with pytest.raises(TextcatError, match=f"{blob.name} is missing or damaged"):
        move_folder(folder)
    blob.write_bytes(b"documents")

    def cut_short(*arguments, copy_rows=copying.copy_rows):
        copy_rows(*arguments)
        raise OutageError("The database is unavailable.")

    with monkeypatch.context() as patch:
        patch.setattr(copying, "copy_rows", cut_short)
        with pytest.raises(TextcatError, match="unavailable"):
            move_folder(folder)

    with closing(Store(Settings(data=tmp_path / "scratch"))) as target:
        with target.database.reading() as connection:
            assert is_blank(connection)
        assert "1 job and 1 file" in move_folder(folder)
        assert target.jobs.claim().id == job
        assert target.blobs.fetch(blob.name).read_bytes() == b"documents"
    with pytest.raises(TextcatError, match="has models or jobs already"):
        move_folder(folder)


def test_a_mistaken_source_is_refused(tmp_path, backend):
    with pytest.raises(TextcatError, match="not a data folder"):
        move_folder(tmp_path)
    with pytest.raises(TextcatError, match="Give one"):
        back_up(tmp_path, tmp_path / "copy")
    with pytest.raises(TextcatError, match="never been used"):
        back_up(None, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == []
