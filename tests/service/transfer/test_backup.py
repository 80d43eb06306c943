import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import PATIENCE, TEXTCAT, Server, environment
from tests.service.platforms import needs_signals
from textcat import TextcatError
from textcat_service.transfer.backup import back_up


@needs_signals
def test_a_backup_of_a_busy_server_is_served_as_it_is(tmp_path, small_file):
    done = threading.Event()

    def churn():
        while not done.wait(0.02):
            assert server.put_model("busy", small_file("two")).status_code == 201

    # A folder's backup. That of replicas is in test_move.py.
    with Server(tmp_path, embedded=True, lease_seconds=1) as server, ThreadPoolExecutor() as pool:
        server.put_model("kept", small_file("one"))
        kept = server.http.get("/models/kept").json()
        unfinished = server.train("pending", wait=0)
        server.trainer().suspend()
        writer = pool.submit(churn)
        try:
            command = [TEXTCAT, "backup", "copy"]
            subprocess.run(command, cwd=tmp_path, env=environment({}), timeout=PATIENCE, check=True)
        finally:
            done.set()
        writer.result()

        with pytest.raises(TextcatError, match="exists already"):
            back_up(server.data, tmp_path / "copy")
        (server.data / "blobs" / kept["digest"]).write_bytes(b"overwritten")
        with pytest.raises(TextcatError, match=f"{kept['digest']} is missing or damaged"):
            back_up(server.data, tmp_path / "second")
        assert {path.name for path in tmp_path.iterdir()} == {"copy", server.data.name}

    with Server(tmp_path, "--data", "copy", embedded=True) as restored:
        assert restored.http.get("/models/kept").json() == kept
        for name, label in [("kept", "one"), ("busy", "two")]:
            reply = restored.classify(model=name, text="refund my fee")
            assert reply.json()["predictions"][0]["label"] == label
        assert restored.finished(unfinished)["status"] == "succeeded"


def test_only_a_data_folder_is_backed_up(tmp_path):
    with pytest.raises(TextcatError, match="not a data folder"):
        back_up(tmp_path / "absent", tmp_path / "copy")
    assert list(tmp_path.iterdir()) == []
