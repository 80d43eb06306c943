"""A data folder that any release wrote is served whole, and its story goes on."""

import csv
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.promises.data_folder import migrations, reply_to
from tests.promises.releases import RELEASES, differences, read_json
from tests.service import backends
from tests.service.harness import PATIENCE, TEXTCAT, Server, Worker, environment, eventually

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)

FOR_EVER = {"keep_jobs_seconds": 1e10}
ON_POSTGRESQL = pytest.param(
    "postgresql", marks=pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)
)


def test_a_released_migration_is_never_edited(release):
    kept = read_json(release / "service" / "migrations.json")
    assert kept
    assert list(differences(kept, migrations())) == [], "Undo that, and add a migration."


@pytest.mark.parametrize("database", ["sqlite", ON_POSTGRESQL])
def test_a_kept_folder_replies_as_it_did_and_goes_on(release, database, tmp_path):
    kept = read_json(release / "service" / "replies.json")
    data = shutil.copytree(release / "service" / "data", tmp_path / "textcat-data")
    make_traffic_recent(data)
    settings = FOR_EVER | (moved(tmp_path) if database == "postgresql" else {})

    with Server(tmp_path, "--no-jobs", embedded=True, **settings) as server:
        replies = {request: reply_to(server, request) for request in kept}
        assert list(differences(kept, replies)) == []

        with Worker(tmp_path, **settings):
            check_queued_jobs_finish(server, kept)
            check_retraining(server, kept)
        file = server.http.get("/models/imported/file").content
        assert server.put_model("deleted", file).json()["version"] == 2


def check_queued_jobs_finish(server, kept):
    def unfinished():
        return [job for job in server.http.get("/jobs").json()["jobs"] if not job["finished_at"]]

    queued = [job for job in kept["/jobs"]["jobs"] if job["status"] == "queued"]
    (scoring,) = (job["id"] for job in queued if job["kind"] == "score")
    eventually(lambda: not unfinished())
    finished = [server.http.get(f"/jobs/{job['id']}").json() for job in queued]
    assert [(job["status"], job["error"]) for job in finished] == [("succeeded", None)] * 3
    rows = list(csv.reader(server.http.get(f"/jobs/{scoring}/file").text.splitlines()))
    assert rows[2][:3] == ["счёт", "2", "billing"]
    (prediction,) = server.classify(model="queued", text="счёт").json()["predictions"]
    assert prediction["ranking"][0]["label"] == "billing"


def check_retraining(server, kept):
    """The options, the renaming, the validation rows and the corrections all still count."""
    correction = {"id": 7, "text": "счёт пришёл дважды", "label": "shipping"}
    posted = server.http.post("/models/support/examples", json={"documents": [correction]}).json()
    assert (posted["added"], posted["replaced"]) == (0, 1)
    examples = server.http.get("/models/support/examples").json()["examples"]
    assert [row["label"] for row in examples if row["id"] == 7] == ["livraison é"]

    job = server.http.post(
        "/models/support/retrain", params={"wait": PATIENCE}, json={"activate": True}
    ).json()
    assert (job["status"], job["version"], job["result"]["built_on"]) == ("succeeded", 6, 2)
    before, after = kept["/models/support"], server.http.get("/models/support").json()
    assert after["labels"] == before["labels"] == ["account_access", "billing", "livraison é"]
    assert (after["options"]["target_precision"], after["options"]["max_terms"]) == (0.8, 200)
    measured_on = after["report"]["measured_on"]
    assert (measured_on["source"], measured_on["rows"]) == ("validation", 24)


def make_traffic_recent(data):
    """Drift looks back only seven days."""
    with closing(sqlite3.connect(data / "registry.sqlite")) as database, database:
        (last,) = database.execute("SELECT max(hour) FROM traffic").fetchone()
        # Negated on the way, so that no row takes the key of one that has yet to move.
        database.execute("UPDATE traffic SET hour = -hour")
        database.execute("UPDATE traffic SET hour = ? - hour", [int(time.time() // 3600) - last])


def moved(folder):
    # Serving it migrates it, as `textcat move` asks.
    with Server(folder, "--no-jobs", embedded=True, **FOR_EVER):
        pass
    backend = backends.fresh_settings()
    subprocess.run([TEXTCAT, "move"], cwd=folder, env=environment(backend), check=True)
    shutil.rmtree(folder / "textcat-data")
    return backend
