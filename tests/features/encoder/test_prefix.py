"""What an encoder reads before each text."""

import json
import pickle

import numpy as np
import pytest
from safetensors import safe_open

import textcat
from tests.features.encoder import tiny

pytest.importorskip("tokenizers", reason="needs the encoder extra: run `make dev`")

TEXTS, LABELS = ["late parcel", "my parcel", "my fee", "refund fee"], ["a", "a", "b", "b"]


def prompted(folder, prompt):
    settings = {"prompts": {"own": prompt}, "default_prompt_name": "own"}
    (tiny.write(folder, 0) / "config_sentence_transformers.json").write_text(json.dumps(settings))
    return folder


def train(encoder, **options):
    return textcat.train(TEXTS, LABELS, encoder=encoder, encoder_weight=1, **options)


def test_a_prefix_replaces_the_prompt_and_leaves_the_terms_and_other_users_alone(tmp_path):
    folder, read = prompted(tmp_path, "my "), {None: ["my"], "": [], "refund ": ["refund"]}
    fitted = {
        prefix: textcat.Vectorizer(encoder=folder, encoder_prefix=prefix).fit(TEXTS)
        for prefix in read
    }
    terms = textcat.Vectorizer().fit(TEXTS).transform(["late"]).toarray()[0]
    for prefix, words in read.items():
        total = sum(tiny.table(0)[tiny.WORDS.index(word)] for word in [*words, "late"])
        late, blank = fitted[prefix].transform(["late", " "]).toarray()
        assert late == pytest.approx([*terms, *total / np.linalg.norm(total)], abs=1e-6)
        assert not blank.any()


@pytest.mark.parametrize("method", ["svm", "kernel_ridge"])
@pytest.mark.parametrize("prefix", ["refund ", ""])
def test_a_model_keeps_its_prefix(tmp_path, method, prefix):
    folder = prompted(tmp_path / "tiny", "my ")
    expected = train(prompted(tmp_path / "same", prefix), method=method).decision_function(TEXTS)
    assert train(folder, method=method).decision_function(TEXTS) != pytest.approx(expected)
    model = train(folder, method=method, encoder_prefix=prefix)
    model.save(tmp_path / "model")
    for each in model, textcat.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert each.options["encoder_prefix"] == prefix
        assert each.decision_function(TEXTS) == pytest.approx(expected)


@pytest.mark.parametrize(("prefix", "version"), [(None, 1), ("", 2), ("my ", 2)])
def test_a_reader_that_knows_no_prefix_meets_a_version_that_it_refuses(tmp_path, prefix, version):
    train(tiny.write(tmp_path, 0), encoder_prefix=prefix).save(tmp_path / "model")
    with safe_open(tmp_path / "model", "numpy") as file:
        stage = json.loads(file.metadata()["stages"])["encoder"]
    assert (stage["version"], stage.get("prefix")) == (version, prefix)


def test_a_prefix_needs_an_encoder_and_must_leave_room_for_the_text(tmp_path):
    with pytest.raises(textcat.OptionError, match="encoder_prefix is an encoder's"):
        textcat.train(TEXTS, LABELS, encoder_prefix="query: ")
    options = {"encoder": tiny.write(tmp_path, 0), "encoder_prefix": "my " * 512}
    with pytest.raises(textcat.OptionError, match="fills all 512 tokens"):
        train(**options)
    with pytest.raises(textcat.OptionError, match="fills all 512 tokens"):
        textcat.Vectorizer(**options).fit(TEXTS)
