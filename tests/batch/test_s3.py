"""Parts, models and outputs in a real S3 store on loopback."""

import io
import json
import os
import uuid

import pandas as pd
import pytest
from typer.testing import CliRunner

import textcat
from tests.service import backends
from textcat.cli.app import app
from textcat.model.model import stages_of
from textcat.storage.s3 import as_place

pytestmark = pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)


def run(*arguments):
    return CliRunner().invoke(app, arguments)


@pytest.fixture
def root(support):
    """A prefix with three parts, and some objects that no glob should take."""
    root = f"{os.environ[backends.STORE_VARIABLE]}/{uuid.uuid4().hex}"
    rows = pd.DataFrame({"text": support.texts, "label": support.labels})
    objects = {
        "parts/a.parquet": rows[:200].to_parquet(),
        "parts/day=2/b c.csv": rows[200:400].to_csv(index=False).encode(),
        "parts/day=2/deeper/é%20.csv": rows[400:].to_csv(index=False).encode(),
        "parts/_SUCCESS": b"",
        "parts/.hidden/a.csv": b"junk",
        "parts-old/a.csv": b"junk",
    }
    for name, data in objects.items():
        as_place(f"{root}/{name}").upload(io.BytesIO(data))
    return root


@pytest.fixture(params=["here", "on Dask"])
def where(request, tmp_path):
    if request.param == "here":
        yield []
        return
    from benchmarks.dask_cluster import DaskCluster

    with DaskCluster(tmp_path) as cluster:
        cluster.add_worker()
        cluster.await_workers(1)
        yield ["--dask", cluster.address]


def test_from_parts_to_a_model_to_scored_parts(root, where, support, model):
    parts, stored = f"{root}/parts/**", f"{root}/model.textcat"
    result = run("train", parts, "-o", stored, *where)
    assert result.exit_code == 0, result.exception
    assert stages_of(textcat.load(stored)).label_counts == stages_of(model).label_counts

    def score():
        result = run("classify", stored, "-i", parts, "-o", f"{root}/out/", "--json", *where)
        return json.loads(result.stdout)["parts"]

    assert score() == {"scored": 3, "skipped": 0, "failed": {}}
    scored = textcat.read(f"{root}/out/day=2/b c.csv", label="predicted_label")
    assert scored.labels == textcat.load(stored).predict(support.texts[200:400])
    as_place(f"{root}/out/a.parquet").unlink(missing_ok=True)
    assert score() == {"scored": 1, "skipped": 2, "failed": {}}


def test_between_a_store_and_a_folder(root, model, tmp_path):
    model.save(path := str(tmp_path / "model"))
    assert (
        run("classify", path, "-i", f"{root}/parts/*/*.csv", "-o", f"{tmp_path}/out").exit_code == 0
    )
    assert run("classify", path, "-i", f"{tmp_path}/out/*/*", "-o", f"{root}/back").exit_code == 0
    assert (
        run(
            "classify", path, "-i", f"{root}/back/day=2/b c.csv", "-o", f"{root}/one.jsonl"
        ).exit_code
        == 0
    )
    assert len(as_place(f"{root}/one.jsonl").read_bytes().splitlines()) == 200


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("{root}/parts/*.tsv", "{root}/m", "No file matches"),
        ("{root}/parts/z.csv", "{root}/m", "There is no file s3://"),
        ("{root}/parts*/a.*", "{root}/m", "parts-old/a.csv"),
        ("{root}/parts/a.parquet", "{root}/parts/a.parquet", "is also an input"),
        ("{root}/parts/a.parquet", "s3://no-such-bucket/m", "its bucket does not exist"),
        ("{root}/parts/a.parquet", "s3://textcat", "Name a file"),
        ("s3://textcat/../a*", "{root}/m", "must look like"),
    ],
)
def test_mistakes(root, source, output, message):
    error = run("train", source.format(root=root), "-o", output.format(root=root)).exception
    assert isinstance(error, textcat.TextcatError)
    assert message in str(error)
    assert not as_place(f"{root}/m").is_file()


def test_outputs_may_not_mix_with_parts(root, model, tmp_path):
    model.save(path := str(tmp_path / "model"))
    result = run("classify", path, "-i", f"{root}/parts/**", "-o", f"{root}/parts/out")
    assert "would mix" in str(result.exception)


def test_wrong_keys_are_not_repeated(root, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-s3cret")
    with pytest.raises(textcat.DataError, match="refuses the keys") as caught:
        textcat.train(f"{root}/parts/**")
    assert "s3cret" not in str(caught.value)
