"""Scoring the parts that a glob names: in this process, and on real Dask processes."""

import gzip
import json
import os
import socket
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

pytest.importorskip("distributed", reason="needs Dask: run `make dev`")

import dask.dataframe as dd

import textcat
import textcat.dask
from benchmarks.dask_cluster import DaskCluster, wait_until
from textcat.batch import cluster as batch_cluster
from textcat.batch.score import score_file
from textcat.cli.app import app

GLOB = "parts/**/*.*"
# Notes each model that a worker unpickles. A worker that takes the file `trap` stops mid-write.
PRELOAD = """
import os, pathlib, time
from textcat.storage import model_file

def dask_setup(worker):
    decode, fsync = model_file.decode, os.fsync

    def noted_decode(*arguments):
        with open("unpickled", "a") as log:
            print(os.getpid(), file=log)
        return decode(*arguments)

    def trapped_fsync(file):
        try:
            os.rename("trap", f"trapped-{os.getpid()}")
        except FileNotFoundError:
            return fsync(file)
        time.sleep(600)

    model_file.decode, os.fsync = noted_decode, trapped_fsync
"""


def classify(*options, input=GLOB, output="out", model="model.textcat"):
    arguments = ["classify", model, "--input", input, "--output", output, *options]
    return CliRunner().invoke(app, arguments)


def parts_of(result):
    return json.loads(result.stdout)["parts"]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if ".textcat" not in path.parts
    }


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch, model, unseen):
    """Seven parts, in the folder that the command runs in."""
    monkeypatch.chdir(tmp_path)
    model.save("model.textcat")
    Path("parts/more").mkdir(parents=True)
    rows = pd.DataFrame({"id": range(len(unseen)), "text": unseen.texts})
    rows = rows.astype({"text": "string"})  # or pandas 2 gives the empty part no type
    rows[:50].to_parquet("parts/a.parquet", index=False)
    rows[50:90].to_parquet("parts/more/a.parquet", index=False)
    rows[:0].to_parquet("parts/0.parquet", index=False)
    rows[90:120].to_csv("parts/b.csv", index=False)
    rows[120:150].to_csv("parts/c.csv.gz", index=False)
    rows[150:].to_json("parts/d.jsonl.gz", orient="records", lines=True)
    Path("parts/e.jsonl").touch()


def test_each_output_is_that_of_the_part_alone(model, unseen):
    result = classify("--json")
    assert result.exit_code == 0, result.exception
    totals = json.loads(result.stdout)
    assert {label: total["rows"] for label, total in totals["labels"].items()} == Counter(
        model.predict(unseen.texts)
    )
    outputs = contents("out")
    assert outputs.keys() == contents("parts").keys()
    assert outputs.pop("e.jsonl") == b""
    for name, content in outputs.items():
        alone = Path(Path(name).name)
        score_file(model, f"parts/{name}", alone)
        assert content == alone.read_bytes(), name
    assert pq.read_schema("out/0.parquet") == pq.read_schema("out/a.parquet")


def test_an_empty_part_has_the_schema_of_a_multi_label_output(tagger):
    tagger.save("model.textcat")
    assert classify(input="parts/*.parquet").exit_code == 0
    assert pq.read_schema("out/0.parquet") == pq.read_schema("out/a.parquet")


def test_a_rerun_scores_only_what_is_changed_missing_or_mended():
    classify()
    Path("parts/b.csv").write_text("id,text\n1,where is my refund\n")
    Path("out/a.parquet").unlink()
    Path("parts/c.csv.gz").write_bytes(gzip.compress(b"id,text\n1,hello\n")[:-9])
    Path("parts/e.jsonl").unlink()
    result = classify("--json")
    assert "1 of 6 parts failed" in str(result.exception)
    assert "Failed: c.csv.gz: c.csv.gz is a damaged gzip file" in result.stderr
    assert "Skipped 3" in result.stderr
    assert "also holds 'e.jsonl'" in result.stderr
    assert parts_of(result)["scored"] == 2
    assert len(pd.read_csv("out/b.csv")) == 1
    assert not Path("out/c.csv.gz").exists()

    Path("parts/c.csv.gz").write_bytes(gzip.compress(b"id,text\n1,hello\n"))
    assert parts_of(classify("--json")) == {"scored": 1, "skipped": 5, "failed": {}}


def test_all_parts_use_the_same_columns_also_in_a_later_run():
    classify()
    Path("parts/z.csv").write_text("id,body\n1,where is my refund\n")
    assert "no column 'text'" in parts_of(classify("--json"))["failed"]["z.csv"]


def test_outputs_of_other_models_or_settings_are_never_mixed(tagger):
    classify("--text", "typo", input="parts/*.csv")  # fails, and so commits the folder to nothing
    assert classify().exit_code == 0
    before = contents("out")
    tagger.save("other.textcat")
    assert "another model" in str(classify(model="other.textcat").exception)
    assert "another --min-confidence" in str(classify("--min-confidence", "0.9").exception)
    assert "another --text" in str(classify("--text", "id").exception)
    assert "another input folder" in str(classify(input="parts/more/*").exception)
    assert contents("out") == before


@pytest.mark.parametrize(
    ("input", "output", "message"),
    [
        ("parts/*.tsv", "out", "No file matches"),
        ("parts/*.csv", "parts", "would mix"),
        ("parts/*.csv", ".", "would mix"),
        (GLOB, "parts/out", "would mix"),
        ("parts/*.csv", "parts/more", "not scored parts"),
        ("parts/*.csv", "model.textcat", "Cannot make the folder"),
        ("parts/*/../*.csv", "out", "after a wildcard"),
        ("gs://bucket/*.csv", "out", "mount the storage"),
        ("parts/*.csv", "gs://bucket/out", "mount the storage"),
        ("parts/*.csv", "-", "--output DIR"),
    ],
)
def test_bad_places_are_refused_with_nothing_written(input, output, message):
    before = contents(".")
    assert message in str(classify(input=input, output=output).exception)
    assert contents(".") == before


def test_brackets_in_a_real_name_are_not_a_glob():
    Path("parts").rename("p[1]")
    assert classify(input="p[1]/b.csv", output="one.csv").exit_code == 0
    assert Path("one.csv").is_file()
    assert parts_of(classify("--json", input="p[1]/*.csv"))["scored"] == 1


def test_a_glob_that_the_shell_expanded_is_explained():
    assert "in quotes" in str(classify("parts/a.parquet", input="parts/0.parquet").exception)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "textcat-engine[dask]" in str(classify("--dask", "127.0.0.1:1").exception)


@pytest.mark.parametrize("address", [" ", "inproc://scheduler/1/1"])
def test_an_address_off_the_network_is_refused_before_dask_sees_it(monkeypatch, address):
    monkeypatch.setattr("distributed.Client.__init__", lambda *_, **__: pytest.fail("It was asked"))
    assert "network address" in str(classify("--dask", address).exception)


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr(batch_cluster, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = classify("--dask", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert "No Dask scheduler answers" in str(result.exception)


def test_a_frame_keeps_its_columns_and_index_and_may_lack_texts(model, unseen):
    texts = [*unseen.texts[:5], None]
    rows = pd.DataFrame({"id": range(6), "confidence": 7, "body": texts}, index=[1, 1, 2, 3, 5, 8])
    frame = dd.from_pandas(rows, npartitions=3)
    with pytest.warns(textcat.TextcatWarning, match="names were taken"):
        lazy = textcat.dask.classify(model, frame[frame["id"] > 1], text="body")
    scored = lazy.compute(scheduler="sync")
    assert scored.dtypes.to_dict() == lazy.dtypes.to_dict()
    assert scored["confidence"].to_dict() == {2: 7, 3: 7, 5: 7, 8: 7}
    assert list(scored["predicted_label_2"][:3]) == model.predict(texts[2:5])
    assert list(scored["needs_review_2"]) == [False, False, False, True]
    with pytest.raises(textcat.DataError, match="Did you mean 'body'"):
        textcat.dask.classify(model, frame, text="bodi")


def test_a_frame_gets_yes_or_no_labels_as_they_were_given():
    model = textcat.train(["refund", "parcel"], [True, False])
    frame = dd.from_pandas(pd.DataFrame({"text": ["refund", "parcel"]}))
    labels = textcat.dask.classify(model, frame).compute(scheduler="sync")["predicted_label"]
    assert (labels.dtype, list(labels)) == (bool, [True, False])


def test_a_multi_label_frame_equals_the_scored_file(tagger):
    lazy = textcat.dask.classify(tagger, dd.read_parquet("parts/a.parquet"))
    lazy.to_parquet("frame", write_index=False, compute_kwargs={"scheduler": "sync"})
    score_file(tagger, "parts/a.parquet", "file.parquet")
    assert pq.read_table("frame").to_pylist() == pq.read_table("file.parquet").to_pylist()
    assert len(pd.read_parquet("frame", dtype_backend="pyarrow")) == 50


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The folder of the Dask processes, which is not the command's."""
    folder = tmp_path_factory.mktemp("dask")
    (folder / "preload.py").write_text(PRELOAD)
    return folder


@pytest.fixture(scope="module")
def scheduler(home):
    with DaskCluster(home) as cluster:
        yield cluster


@pytest.fixture
def cluster(scheduler, home):
    """Two workers, which have unpickled nothing so far in this test."""
    for _ in range(2 - len(scheduler.client.nthreads())):
        scheduler.add_worker("--preload", "preload.py")
    scheduler.await_workers(2)
    (home / "unpickled").write_text("")
    return scheduler


def unpicklings(home):
    return Counter(map(int, (home / "unpickled").read_text().split()))


def test_no_workers(scheduler, monkeypatch):
    scheduler.client.retire_workers(list(scheduler.client.nthreads()), close_workers=True)
    monkeypatch.setattr(batch_cluster, "_SECONDS_TO_CONNECT", 2)
    assert "has no workers" in str(classify("--dask", scheduler.address).exception)


def test_workers_give_the_local_result_and_get_the_model_once(cluster, home):
    Path("parts/bad.parquet").write_bytes(b"PAR1\x15 and no more")
    local = classify("--json", output="local")
    remote = classify("--json", "--dask", cluster.address)
    assert json.loads(remote.stdout) == json.loads(local.stdout)
    assert list(parts_of(remote)["failed"]) == ["bad.parquet"]
    assert remote.exit_code == 1
    assert contents("out") == contents("local")
    assert set(unpicklings(home).values()) == {1}  # Dask may give one worker all these small parts
    assert parts_of(classify("--json", "--dask", cluster.address))["skipped"] == 7


def test_a_frame_gets_the_model_once_for_each_worker(cluster, home, model, unseen):
    frame = dd.from_pandas(pd.DataFrame({"text": unseen.texts}), npartitions=12)
    scored = cluster.client.compute(textcat.dask.classify(model, frame)).result()
    assert list(scored["predicted_label"]) == model.predict(unseen.texts)
    assert set(unpicklings(home).values()) == {1}


def test_a_worker_without_textcat_is_named(cluster):
    worker = min(cluster.client.nthreads())
    hide = (
        "import sys; sys.kept = {n: sys.modules.pop(n) for n in [*sys.modules] if 'textcat' in n}\n"
        "sys.modules['textcat'] = None"
    )
    cluster.client.run(exec, hide, {}, workers=[worker])
    try:
        message = str(classify("--dask", cluster.address).exception)
    finally:
        cluster.client.run(exec, "import sys; sys.modules.update(sys.kept)", {}, workers=[worker])
    assert f"not installed at '{worker}'." in message


def test_workers_that_cannot_see_the_files_are_named(cluster):
    """Each worker is given a file system without this test's folder."""
    blind = (
        "import os; os.kept = os.stat\n"
        f"os.stat = lambda path, **more: os.kept(str(path).replace({str(Path.cwd())!r}, 'absent'))"
    )
    cluster.client.run(exec, blind, {})
    try:
        message = str(classify("--dask", cluster.address).exception)
    finally:
        cluster.client.run(exec, "import os; os.stat = os.kept", {})
    assert "0.parquet cannot be seen by the Dask workers" in message


def test_a_new_worker_finishes_after_all_that_held_the_model_are_killed(cluster, home):
    classify(output="local")
    holders = cluster.client.run(os.getpid).values()
    (home / "trap").touch()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(classify, "--dask", cluster.address)
        try:
            wait_until(lambda: list(home.glob("trapped-*")) or running.done())
            assert list(Path("out").rglob(".*.partial"))
        finally:
            for process in holders:
                os.kill(process, 9)
            newcomer = cluster.add_worker("--preload", "preload.py")
        assert running.result().exit_code == 0
    assert contents("out") == contents("local")
    assert unpicklings(home)[newcomer.pid] == 1


def test_parts_are_read_in_the_encoding_that_is_named():
    Path("latin").mkdir()
    Path("latin/a.csv").write_bytes("text\nrefund 5 €\n".encode("iso8859_15"))
    assert classify("--encoding", "iso8859_15", input="latin/*").exit_code == 0
    assert "refund 5 €" in Path("out/a.csv").read_text("utf-8")
    assert "another --encoding" in str(classify(input="latin/*").exception)


def test_a_ledger_without_an_encoding_is_carried_on():
    classify()
    record = Path("out/.textcat/run")
    settings = json.loads(record.read_text())
    del settings["--encoding"]
    record.write_text(json.dumps(settings))
    assert parts_of(classify("--json")) == {"scored": 0, "skipped": 7, "failed": {}}
