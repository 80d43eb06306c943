"""An erased text is nowhere, and nothing else goes with it."""

import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.service.harness import DOCUMENTS, PATIENCE, Server, eventually, problem
from tests.service.platforms import needs_signals


def table(*texts, filler=0):
    rows = [*texts, *(f"parcel {number} is late" for number in range(filler))]
    return ("text\n" + "".join(f'"{text}"\n' for text in rows)).encode()


def scored_file(server, job):
    return server.http.get(f"/jobs/{job.json()['id']}/file")


def train_with(server, name, text):
    documents = [*DOCUMENTS, {"id": "secret", "text": text, "label": "billing"}]
    server.train(name, documents).raise_for_status()


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_scored_file_goes_however_it_spells_the_text(roomy, format):
    train_with(roomy, format, secret := f" @ann my card is 4111 in {format}")
    job = roomy.score(format, table(secret), format=format)
    assert scored_file(roomy, job).is_success
    assert roomy.erase(format, "secret").status_code == 204
    problem(scored_file(roomy, job), 410)
    assert roomy.places_with(secret.strip()) == []


def test_only_texts_count(roomy):
    train_with(roomy, "word", "billing")
    roomy.train("bystander")
    job = roomy.score("bystander", b"text,team\nrefund my fee,billing\n", text="text")
    roomy.erase("word", "secret").raise_for_status()
    assert scored_file(roomy, job).text.count("billing") >= 2


def test_erasures_at_once_each_succeed_once(roomy):
    rows = [{"id": n, "text": f"private matter {n}.", "label": n % 2} for n in range(5000)]
    roomy.train("crowd", rows)
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda id: roomy.erase("crowd", id), range(4))
        assert [reply.status_code for reply in replies] == [204] * 4
    assert roomy.http.get("/models/crowd/examples").json()["total"] == 4996
    for id in range(4):
        problem(roomy.erase("crowd", id), 404)
        assert roomy.places_with(rows[id]["text"]) == []


def test_a_job_that_is_still_being_sent_is_refused(roomy):
    train_with(roomy, "midway", secret := "Ada Byron of Marylebone wrote")
    body = json.dumps({"name": "copy", "documents": [*DOCUMENTS, {"text": secret, "label": "x"}]})

    def erase_midway():
        yield body[:10].encode()
        eventually(lambda: any(roomy.data.glob("staging/*/body")))
        roomy.erase("midway", "secret").raise_for_status()
        yield body[10:].encode()

    assert "erased" in problem(roomy.http.post("/train", content=erase_midway()), 409)
    assert roomy.places_with(secret) == []
    train_with(roomy, "later", secret)


@needs_signals
def test_what_a_killed_job_left_behind_goes(tmp_path):
    secret = "Grace Murray of Arlington wrote"
    with Server(tmp_path) as server:
        train_with(server, "m", secret)
        job = server.score("m", table(secret, filler=200_000), wait=0)
        trainer = server.trainer()

        def is_staged():
            files = (path for path in server.data.glob("staging/*/*") if path.is_file())
            return any(secret.encode() in path.read_bytes() for path in files)

        eventually(is_staged)
        trainer.suspend()
        server.stop(kill=True)
        trainer.kill()
        eventually(lambda: not trainer.is_running() or trainer.status() == psutil.STATUS_ZOMBIE)
        assert is_staged()

        server.start()
        server.erase("m", "secret").raise_for_status()
        assert server.places_with(secret) == []
        assert server.job(job)["error"]["status"] == 409


def test_a_deleted_model_takes_its_jobs_files(roomy):
    train_with(roomy, "doomed", secret := "Alan Mathison of Wilmslow wrote")
    roomy.post("doomed", {"id": "twin", "text": secret, "label": "shipping"})
    roomy.post("doomed", {"id": "other", "text": secret.lower(), "label": "billing"})
    audit = roomy.http.post("/models/doomed/audit", params={"wait": PATIENCE})
    scoring = roomy.score("doomed", table(secret))
    assert secret in audit.text
    assert roomy.http.delete("/models/doomed").status_code == 204
    problem(roomy.http.get(audit.headers["location"]), 404)
    problem(scored_file(roomy, scoring), 404)
    assert roomy.places_with(secret) == []


def test_a_finished_job_can_be_deleted(roomy):
    roomy.train("tidy")
    job = roomy.score("tidy", table(secret := "Kurt Friedrich of Brno wrote"))
    assert roomy.places_with(secret)
    path = job.headers["location"]
    assert roomy.http.delete(path, params={"purge": True}).json()["status"] == "succeeded"
    problem(roomy.http.get(path), 404)
    assert roomy.places_with(secret) == []


def test_a_scored_export_goes(roomy):
    train_with(roomy, "exported", "@bob my card is 5500")
    export = roomy.http.get("/models/exported/examples?format=csv").content
    job = roomy.score("exported", export, text="text")
    roomy.erase("exported", "secret").raise_for_status()
    problem(scored_file(roomy, job), 410)


def test_ids_that_differ_in_white_space_are_two(roomy):
    twins = [{"id": id, "text": f"about {len(id)}", "label": "billing"} for id in ("x y", "x  y")]
    roomy.train("spaced", [*DOCUMENTS, *twins])
    roomy.erase("spaced", "x y").raise_for_status()
    assert roomy.examples("spaced")["x  y"][0] == "about 4"


def test_validation_rows_do_not_keep_the_upload_that_they_came_with(tmp_path):
    first = [*DOCUMENTS, {"text": (secret := "Emmy Amalie of Erlangen wrote"), "label": "billing"}]
    with Server(tmp_path, embedded=True, keep_unused_seconds=4) as server:
        server.train("m", first, validation=DOCUMENTS[2:4]).raise_for_status()
        server.train("m").raise_for_status()
        eventually(lambda: not server.places_with(secret))
        assert len(server.examples("m", role="validation")) == 2


def test_erasures_on_two_replicas_leave_each_others_models_whole(roomy):
    rows = [{"id": n, "text": f"shared matter {n}.", "label": n % 2} for n in range(900)]
    for name in ("left", "right"):
        roomy.train(name, rows)

    def erase_some(server, name, first):
        return {server.erase(name, id).status_code for id in range(first, 60, 2)}

    with Server(roomy.folder, "--no-jobs") as other, ThreadPoolExecutor() as pool:
        statuses = pool.map(erase_some, (roomy, other), ("left", "right"), (0, 1))
        assert list(statuses) == [{204}, {204}]
    assert [len(roomy.examples(name)) for name in ("left", "right")] == [870, 870]


def test_a_text_that_was_one_of_several_columns_goes(roomy):
    train_with(roomy, "joined", secret := "Lise of Vienna wrote\nabout a fee")
    rows = "".join(f"hi,{each['text']},{each['label']}\n" for each in DOCUMENTS)
    twins = "".join(f'hi,"{secret}",{label}\n' for label in ("billing", "shipping"))
    file = {"file": ("in.csv", f"subject,body,label\n{rows}{twins}")}
    fields = {"text": ["subject", "body"]}
    audit = roomy.http.post("/audit", params={"wait": PATIENCE}, data=fields, files=file)
    assert "Lise of Vienna" in audit.text
    roomy.erase("joined", "secret").raise_for_status()
    assert roomy.places_with("Lise of Vienna wrote") == []


@pytest.mark.parametrize("id", ["a\nb", "a\n", "a/b", "100%", "a?b#c"])
def test_any_id_can_be_erased(roomy, id):
    roomy.train("odd", [*DOCUMENTS, {"id": id, "text": "hello", "label": "billing"}])
    assert roomy.erase("odd", id).status_code == 204
