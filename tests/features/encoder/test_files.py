"""Encoders whose weights lie beside the graph, in a folder or on a hub."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import textcat
from tests.features.encoder import tiny
from textcat.storage import model_file

pytest.importorskip("tokenizers", reason="needs the encoder extra: run `make dev`")

from textcat.hosting import load_with_encoders

TEXTS, LABELS = ["late parcel", "my parcel", "my fee", "refund fee"], ["a", "a", "b", "b"]
EMBED = """
import sys, textcat
vectorizer = textcat.Vectorizer(encoder=sys.argv[1]).fit(["x"])
print(vectorizer.transform(["late"]).toarray()[0, vectorizer.terms.index("encoder0000"):].tolist())
"""


def fitted(folder):
    return textcat.Vectorizer(encoder=folder).fit(["text"])


def embedding(vectorizer):
    return vectorizer.transform(["late"]).toarray()[0, -tiny.DIMENSIONS :]


def expected(seed):
    row = tiny.table(seed)[tiny.WORDS.index("late")]
    return pytest.approx(row / np.linalg.norm(row), abs=1e-6)


def saved(folder, path):
    model = textcat.train(TEXTS, LABELS, encoder=folder, encoder_weight=1, calibrate=False)
    model.save(path)
    return model.decision_function(TEXTS).tolist()


def first_digest(folder):
    """As release 0.1.0 computed it."""
    paths = [
        folder / name for name in ("onnx/model.onnx", "onnx/model.onnx_data", "tokenizer.json")
    ]
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.exists()]
    return hashlib.sha256(json.dumps([*hashes, "mean", 512, False, ""]).encode()).hexdigest()


def embed_from(address, home, **variables):
    """In a process of its own, since the hub's library reads its variables once."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    variables |= {"HF_ENDPOINT": address, "HF_HOME": str(home), "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-c", EMBED, tiny.NAME]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("location", "holder"),
    [
        ("model.onnx.data", "initializer"),
        ("model.onnx_data", "initializer"),
        ("./parts/table", "initializer"),
        ("weights", "constant"),
        ("weights", "branch"),
    ],
)
def test_encoders_that_differ_only_in_external_weights_are_told_apart(tmp_path, location, holder):
    one, other = (tiny.write(tmp_path / str(seed), seed, location, holder) for seed in (0, 1))
    open_together = fitted(one), fitted(other)
    assert list(map(embedding, open_together)) == [expected(0), expected(1)]
    scores = saved(one, path := tmp_path / "model.textcat")
    with pytest.raises(textcat.ModelFileError, match="is another"):
        textcat.load(path, encoder=other)
    moved = shutil.copytree(one, tmp_path / "moved")
    assert textcat.load(path, encoder=moved).decision_function(TEXTS).tolist() == scores


def test_weights_replaced_by_others_of_the_same_size_and_date_are_noticed(tmp_path):
    one, other = (
        tiny.write(tmp_path / str(seed), seed) / "onnx/model.onnx.data" for seed in (0, 1)
    )
    shutil.copystat(one, other)
    before = fitted(tmp_path / "0")
    other.replace(one)
    assert [embedding(before), embedding(fitted(tmp_path / "0"))] == [expected(0), expected(1)]


@pytest.mark.parametrize("location", [None, "model.onnx_data"])
def test_a_digest_that_was_complete_stays_the_same(tmp_path, location):
    folder = tiny.write(tmp_path / "tiny", 0, location)
    saved(folder, path := tmp_path / "model.textcat")
    assert first_digest(folder).encode() in path.read_bytes()


def test_a_model_with_an_incomplete_digest_loads_and_is_saved_with_a_complete_one(tmp_path):
    own, other = tiny.write(tmp_path / "tiny", 0), tiny.write(tmp_path / "tiny-2", 1)
    scores = saved(own, path := tmp_path / "model.textcat")
    parts = model_file.decode(path.read_bytes())
    settings = parts["encoder"].settings | {"digest": first_digest(own)}
    parts["encoder"] = replace(parts["encoder"], settings=settings)
    path.write_bytes(b"".join(model_file.encode(parts)))

    for model in textcat.load(path), load_with_encoders(path, [str(other), f"{own}/"]):
        assert model.decision_function(TEXTS).tolist() == scores
    model.save(again := tmp_path / "again.textcat")
    with pytest.raises(textcat.ModelFileError, match="is another"):
        textcat.load(again, encoder=other)


def test_weights_that_are_missing_or_outside_the_folder_are_named(tmp_path):
    (tiny.write(tmp_path / "missing", 0) / "onnx/model.onnx.data").unlink()
    with pytest.raises(textcat.OptionError, match=r"cannot be read.*model\.onnx\.data"):
        fitted(tmp_path / "missing")
    for location in "../weights", str(tmp_path / "weights"):
        with pytest.raises(textcat.OptionError, match="weights', outside"):
            fitted(tiny.write(tmp_path / "outside", 0, location))


def test_a_graph_that_is_cut_short_anywhere_is_refused(tmp_path):
    graph = tiny.write(tmp_path, 0) / "onnx/model.onnx"
    whole = graph.read_bytes()
    for length in range(len(whole)):
        graph.write_bytes(whole[:length])
        with pytest.raises(textcat.OptionError, match="cannot be run"):
            fitted(tmp_path)


@pytest.mark.parametrize("can_link", [True, False])
def test_links_to_separate_folders_are_followed(tmp_path, monkeypatch, can_link):
    """The hub's cache keeps each large file in a folder named after the start of its hash."""

    def across_file_systems(*_):
        raise OSError("Invalid cross-device link")

    folder = tiny.write(tmp_path / "snapshot", seed := 2 + can_link)
    for number, path in enumerate(list((folder / "onnx").iterdir())):
        (shard := tmp_path / "blobs" / str(number)).mkdir(parents=True)
        path.symlink_to(path.rename(shard / "blob"))
    if not can_link:
        monkeypatch.setattr(Path, "hardlink_to", across_file_systems)
    before = set(tmp_path.rglob("*"))
    assert embedding(fitted(folder)) == expected(seed)
    assert set(tmp_path.rglob("*")) == before


def test_a_download_has_the_files_that_the_graph_names_and_then_works_offline(tmp_path):
    folder, home = tiny.write(tmp_path / "tiny", 0, "parts/table[0].bin"), tmp_path / "home"
    (folder / "onnx/unrelated.bin").write_bytes(b"large")
    with tiny.hub(folder) as address:
        online = embed_from(address, home)
        offline = embed_from(address, home, HF_HUB_OFFLINE="1")
    for run in online, offline:
        assert run.returncode == 0, run.stderr
        assert json.loads(run.stdout) == expected(0)
    assert list(home.rglob("unrelated.bin")) == []


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(tmp_path):
    (tmp_path / "file").touch()  # permissions would not stop root
    with tiny.hub(tiny.write(tmp_path / "tiny", 0)) as address:
        message = embed_from(address, tmp_path / "file").stderr.splitlines()[-1]
    assert f"cannot be downloaded to {tmp_path / 'file' / 'hub'}: Not a directory" in message
    assert "Set HF_HOME" in message
