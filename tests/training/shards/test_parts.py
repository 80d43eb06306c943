"""Training on the parts that a glob names, on one machine and on real Dask processes."""

import gzip
import json
import random
import resource
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import textcat
from textcat.cli.app import app
from textcat.model.model import stages_of

GLOB = "parts/*"


def train(*arguments):
    return CliRunner().invoke(app, ["train", *arguments, "-o", "model.textcat"])


def content(model):
    model.save("compared")
    return Path("compared").read_bytes()


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch, support):
    """The rows of five parts in four formats, one of them empty."""
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    rows = pd.DataFrame({"text": support.texts, "label": support.labels}).astype("string")
    rows[:0].to_csv("parts/0.csv", index=False)
    rows[:200].to_parquet("parts/a.parquet", index=False)
    rows[200:300].to_csv("parts/b.csv.gz", index=False)
    rows[300:400].to_json("parts/c.jsonl", orient="records", lines=True)
    rows[400:][["label", "text"]].to_excel("parts/d.xlsx", index=False)
    Path("parts/_SUCCESS").touch()
    return rows


def test_few_rows_in_parts_give_the_model_of_the_whole(model, unseen):
    from_parts = textcat.train(GLOB)
    assert (from_parts.predict_proba(unseen.texts) == model.predict_proba(unseen.texts)).all()
    assert from_parts.warnings == ["parts/0.csv has no rows.", *model.warnings]


def test_many_rows_in_parts(small_shards, model, unseen):
    result = train(GLOB, "--json")
    assert "Reading 5 parts: texts from 'text', labelled by 'label'" in result.stderr
    assert json.loads(result.stdout)["report"]["measured_on"]["rows"] == 108
    streamed = textcat.load("model.textcat")
    assert stages_of(streamed).label_counts == stages_of(model).label_counts
    accuracies = [textcat.evaluate(each, unseen).accuracy for each in (streamed, model)]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.02)


def test_what_shards_cannot_do_is_done_in_memory(small_shards, support):
    assert textcat.train(GLOB, method="knn").report.measured_on.rows == len(support)


def test_one_file_is_read_a_bundle_at_a_time(small_shards, rows):
    rows.loc[150:260, "label"] = None
    rows.to_csv("all.csv", index=False)
    model = textcat.train("all.csv")
    assert sum(stages_of(model).label_counts) == len(rows) - 111
    assert model.warnings[0] == textcat.read("all.csv").warnings[0]
    assert "Skipped" not in model.warnings[1:]


@pytest.mark.parametrize("are_many", [False, True])
@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("e.parquet", b"PAR1\x15 cut short", "parts/e.parquet is a damaged Parquet file"),
        ("e.csv.gz", gzip.compress(b"text,label\n" * 50)[:-9], "parts/e.csv.gz is a damaged gzip"),
        ("e.csv", b"text,queue\nwhere is it,shipping\n", "parts/e.csv has no column 'label'"),
        ("e.csv", b"text,label\nwhere is it,\n", "No row of parts/e.csv has both"),
    ],
    ids=["parquet", "gzip", "column", "labels"],
)
def test_a_bad_part_is_named_and_no_model_written(request, are_many, name, data, message):
    if are_many:
        request.getfixturevalue("small_shards")
    Path("parts", name).write_bytes(data)
    assert message in str(train(GLOB).exception)
    assert not Path("model.textcat").exists()


def test_folders_are_columns(rows, model):
    rows.assign(source=["web", "app"] * 270).to_parquet("hive", partition_cols=["label"])
    assert textcat.train("hive/**").report.accuracy == model.report.accuracy
    unclear = rows.rename(columns={"label": "desk"}).assign(source=["web", "app"] * 270)
    unclear.to_parquet("desks", partition_cols=["desk"])
    with pytest.raises(textcat.DataError, match="could be 'source' or 'desk'"):
        textcat.train("desks/**")
    assert textcat.train("desks/**", label="desk").labels == model.labels


def test_whole_numbers_that_a_part_writes_with_a_point(rows):
    numbered = rows.assign(label=rows.label.factorize()[0])
    numbered[::2].to_csv("a.csv", index=False)
    numbered[1::2].astype({"label": float}).to_csv("b.csv", index=False)
    model = textcat.train("?.csv")
    assert not model.multi_label
    assert any("look alike but are kept apart: '0', '0.0'" in each for each in model.warnings)


def test_a_model_among_the_parts():
    Path("parts/model").touch()
    result = CliRunner().invoke(app, ["train", GLOB, "-o", "parts/model"])
    assert "is also an input" in str(result.exception)


def test_parts_that_disagree_about_lists():
    Path("a.csv").write_text("text,label\none,x|y\ntwo,z\n")
    Path("b.csv").write_text("text,label\nthree,x\nfour,y\nfive,y|x\nsix,z|x\n")
    with pytest.raises(textcat.DataError, match=r"b.csv .* such as 'x\|y' is a list"):
        textcat.train("?.csv")
    assert textcat.train("?.csv", label_separator="|").labels == ["x", "y", "z"]


def test_markup_in_a_later_part_is_cleaned(small_shards, rows):
    rows.assign(text="<p><b>" + rows.text + "</b></p>").to_csv("parts/e.csv", index=False)
    assert textcat.train(GLOB).options["clean"] == "html"


def test_a_date_that_a_part_lacks(small_shards, rows):
    dated = rows.assign(created=pd.date_range("2024-01-01", periods=len(rows)))
    dated.sample(frac=1, random_state=0).assign(created=dated.created.array).to_csv(
        "a.csv", index=False
    )
    assert textcat.train("?.csv").report.measured_on.split == "later_rows"
    rows.to_csv("b.csv", index=False)
    model = textcat.train("?.csv")
    assert model.report.measured_on.split == "shuffled"
    assert any("Some parts lack 'created'" in warning for warning in model.warnings)
    with pytest.raises(textcat.DataError, match=r"b\.csv has no column 'created'"):
        textcat.train("?.csv", time="created")


@pytest.mark.parametrize("are_many", [False, True])
@pytest.mark.parametrize(
    "written",
    [lambda row: f"01/{1 + row // 20:02}/2024", lambda row: 7 + 300 * row],
    ids=["US", "count"],
)
def test_times_that_parts_read_in_different_ways(request, rows, are_many, written):
    if are_many:
        request.getfixturevalue("small_shards")
    dated = rows.sample(frac=1, random_state=0).assign(when=list(map(written, range(len(rows)))))
    for name, start, end in ("a", 0, 70), ("b", 70, 230), ("c", 230, None):
        dated[start:end].to_csv(f"{name}.csv", index=False)
    with pytest.raises(textcat.DataError, match="'when' read one way in some rows"):
        textcat.train("?.csv", time="when")


def test_a_really_large_file_and_a_full_disk():
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(900)]
    with Path("large.csv").open("w") as file:
        print("text,label", file=file)
        for row in range(520_000):
            print(*chance.choices(words[row % 3 :: 3], k=4), f",{row % 3}", file=file)
    model = textcat.train("large.csv")
    assert (model.report.accuracy, model.options["l2_penalty"]) == (1, 0.81)
    assert model.diagnostics["iterations"] <= 5

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))

    command = [Path(sys.executable).with_name("textcat"), "train", "large.csv", "-o", "model"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=small_files)
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot keep the counted rows in")
    assert not Path("model").exists()


class TestOnDask:
    @pytest.fixture(scope="class")
    @staticmethod
    def cluster(tmp_path_factory):
        pytest.importorskip("distributed", reason="needs Dask: run `make dev`")
        from benchmarks.dask_cluster import DaskCluster

        with DaskCluster(tmp_path_factory.mktemp("cluster")) as cluster:
            cluster.workers = [cluster.add_worker(), cluster.add_worker()]
            cluster.await_workers(2)
            yield cluster

    @pytest.mark.parametrize(
        "method", ["svm", "logistic", "least_squares", "rocchio", "naive_bayes", "label_tree"]
    )
    def test_the_model_is_that_of_one_machine(self, cluster, monkeypatch, method):
        result = train(GLOB, "--method", method, "--dask", cluster.address)
        assert result.exit_code == 0, result.exception
        monkeypatch.setattr("textcat.training.shards.bundles.MANY_ROWS", 100)
        assert content(textcat.train(GLOB, method=method)) == Path("model.textcat").read_bytes()

    def test_a_tree_with_branches(self, cluster):
        words = ["".join(random.Random(n).choices("abcdefghijklmnop", k=7)) for n in range(600)]
        lines = [
            f"{words[n]} {words[n // 10]} {words[-n - k]},l{n}\n"
            for n in range(300)
            for k in range(5)
        ]
        Path("tree.csv").write_text("text,label\n" + "".join(lines))
        model = textcat.train("tree.csv", method="label_tree", dask=cluster.address)
        assert model.predict([f"{words[n]} {words[n // 10]}" for n in range(30, 300)]) == [
            f"l{n}" for n in range(30, 300)
        ]
        assert model.report.accuracy > 0.9

    def test_a_frame_here_and_there(self, cluster, rows, model):
        import dask.dataframe as dd

        frame = dd.from_pandas(rows.rename(columns={"label": "y"}), npartitions=3)
        assert textcat.train(frame, label="y").report.accuracy == model.report.accuracy
        there = textcat.train(frame, label="y", dask=cluster.client)
        assert stages_of(there).label_counts == stages_of(model).label_counts
        with cluster.client.as_current():
            persisted = cluster.client.persist(frame)
            assert content(textcat.train(persisted, label="y")) == content(there)

    def test_a_bad_part_and_other_methods(self, cluster):
        Path("parts/e.parquet").write_bytes(b"PAR1\x15 cut short")
        assert "e.parquet is a damaged" in str(train(GLOB, "--dask", cluster.address).exception)
        refusal = str(train(GLOB, "--method", "knn", "--dask", cluster.address).exception)
        assert (
            "method='knn'. Train on one machine, or use 'svm', 'label_tree', 'logistic'" in refusal
        )
        refusal = str(
            train(GLOB, "--multiclass", "one_vs_one", "--dask", cluster.address).exception
        )
        assert "with multiclass='one_vs_one'. Train on one machine, or do without" in refusal
        assert not Path("model.textcat").exists()

    def test_a_partition_that_cannot_be_read(self, cluster):
        import dask.dataframe as dd

        frame = dd.read_parquet(Path("parts/a.parquet").absolute())
        Path("parts/a.parquet").unlink()
        with pytest.raises(FileNotFoundError, match=r"a\.parquet"):
            textcat.train(frame, dask=cluster.address)

    @pytest.mark.parametrize("share", [0.3, 0.6, 0.85])
    def test_a_killed_worker_does_not_change_the_model(self, cluster, share):
        expected, victims = content(textcat.train(GLOB, dask=cluster.address)), cluster.workers

        def kill(stage, done):
            while done > share and victims:
                victims.pop().kill()
                spares.append(cluster.add_worker())

        spares = []
        model = textcat.train(GLOB, dask=cluster.address, progress=kill)
        cluster.workers = spares
        cluster.await_workers(2)
        assert not victims
        assert content(model) == expected
