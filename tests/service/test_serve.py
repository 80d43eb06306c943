"""The command: serving files, refusing a bad start, and starting again."""

import subprocess
import sys

import pytest

import textcat
from tests.service.harness import AS_MANAGER, PATIENCE, TEXTCAT, Server, environment, problem
from textcat_service.settings import Settings


def test_one_file_is_the_default_model(keyed, support_model):
    reply = keyed.http.post("/classify", json={"text": "my parcel is late"}, headers=AS_MANAGER)
    expected = [support_model.classify("my parcel is late").to_dict()]
    assert reply.json() == {"model": "help desk", "version": 1, "predictions": expected}


def test_files_are_listed_and_read_only(keyed, support_model, model_file):
    [listed] = keyed.http.get("/models", headers=AS_MANAGER).json()["models"]
    assert (listed["name"], listed["size"]) == ("help desk", model_file.stat().st_size)
    assert "report" not in listed
    details = keyed.http.get("/models/help desk", headers=AS_MANAGER).json()
    assert details["options"] == support_model.options
    assert "only serves" in problem(keyed.http.post("/train", json={}, headers=AS_MANAGER), 403)
    assert "only serves" in problem(keyed.http.delete("/models/help desk", headers=AS_MANAGER), 403)
    assert list(keyed.folder.iterdir()) == [model_file]


@pytest.mark.parametrize("flags", [{"api_key": "s3cret"}, {"classify_key": "s"}, {"no_auth": True}])
def test_a_key_or_the_opt_out_allows_any_address(flags):
    assert Settings.load(host="0.0.0.0", **flags).host == "0.0.0.0"


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["--host", "0.0.0.0"], {"api_key": ""}, "TEXTCAT_API_KEY"),
        ([], {"max_upload_bytes": "lots"}, "TEXTCAT_MAX_UPLOAD_BYTES cannot be 'lots'"),
        ([], {"api_key": "same", "classify_key": "same"}, "TEXTCAT_CLASSIFY_KEY equals"),
        ([], {"database_url": "postgresql://"}, "and TEXTCAT_STORE_URL, or neither"),
        ([], {"api_key": " "}, "TEXTCAT_API_KEY cannot be sent"),
        (["cut.textcat"], {}, "cut.textcat"),
        (["."], {}, "put --data before it"),
        (["--data", "cut.textcat"], {}, "Cannot keep models"),
        (["cut.textcat", "--data", "data"], {}, "without a data folder"),
    ],
)
def test_a_bad_start_is_one_message(tmp_path, model_file, arguments, settings, message):
    (tmp_path / "cut.textcat").write_bytes(model_file.read_bytes()[:1000])
    ran = subprocess.run(
        [TEXTCAT, "serve", *arguments],
        cwd=tmp_path,
        env=environment(settings),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert ran.returncode == 1
    assert message in " ".join(ran.stderr.split())
    assert "Traceback" not in ran.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["cut.textcat"]


def test_the_command_line_imports_nothing_heavy():
    script = "import sys, textcat_service.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"fastapi", "numba", "sqlalchemy", "uvicorn"}.isdisjoint(imported)


@pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")
def test_an_upload_answers_as_python_does_also_after_a_restart(tmp_path, shared):
    file = shared / "files" / "banking77_train.csv"
    texts = list(textcat.read(shared / "files" / "banking77_test.csv").texts)
    with Server(tmp_path, default_model="bank") as server:
        reply = server.upload("bank", file.read_bytes(), wait=0)
        expected = [
            each.to_dict() for each in textcat.train(textcat.read(file)).classify_many(texts)
        ]
        assert server.finished(reply)["status"] == "succeeded"
        [listed] = server.http.get("/models").json()["models"]
        assert (listed["name"], len(listed["labels"])) == ("bank", 77)
        assert server.classify(texts=texts).json()["predictions"] == expected

        server.stop()
        server.start()
        assert server.http.get("/models").json()["models"] == [listed]
        assert server.classify(texts=texts).json()["predictions"] == expected


def test_a_damaged_model_stops_no_other(tmp_path):
    with Server(tmp_path) as server:
        server.train("damaged", label_map={"billing": "money"})
        server.train("sound")
        digest = server.http.get("/models/damaged").json()["digest"]
        server.stop()
        server.damage(digest)
        server.start()
        detail = problem(server.classify(model="damaged", text="refund"), 503)
        assert ("is damaged" if server.backend else "cannot be loaded") in detail
        [answer] = server.classify(model="sound", text="refund my fee").json()["predictions"]
        assert answer["label"] == "billing"
