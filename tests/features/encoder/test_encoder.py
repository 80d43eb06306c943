"""An encoder's vectors, as `Vectorizer` gives them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

import textcat
from tests.features import bert

ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
POOLING, OWN = "1_Pooling/config.json", "sentence_bert_config.json"
PROMPT = {"prompts": {"sort": "topic "}, "default_prompt_name": "sort"}


def vectors(encoder, texts):
    vectorizer = textcat.Vectorizer(encoder=encoder).fit(["text"])
    return vectorizer.transform(texts).toarray()[:, vectorizer.terms.index("encoder0000") :]


@pytest.fixture(scope="module")
def reference(encoder_folder):
    """Takes words that are each one token."""
    folder = snapshot_download(ORIGINAL, allow_patterns=["model.safetensors"])
    weights = load_file(f"{folder}/model.safetensors")
    ids = json.loads((encoder_folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    return lambda words: bert.token_vectors(weights, [ids[w] for w in ["[CLS]", *words, "[SEP]"]])


def test_similarities_are_those_that_sentence_transformers_publishes(encoder):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    found = vectors(encoder, texts)
    assert (found @ found.T)[np.triu_indices(3, 1)] == pytest.approx(
        [0.6660, 0.1046, 0.1411], abs=1e-4
    )


def test_a_quantised_graph_gives_like_vectors_that_ignore_their_batch(encoder, tmp_path):
    texts = ["my parcel is late", "give the money back", "the van never came", "refund"]
    together = vectors(quantised := f"{encoder}:quantized", texts)
    assert np.array_equal(together, np.vstack([vectors(quantised, [text]) for text in texts]))
    cosines = (together * vectors(encoder, texts)).sum(axis=1)
    assert 0.97 < cosines.min() <= cosines.max() < 0.9999

    model = textcat.train(texts, [*"abab"], encoder=quantised, encoder_weight=1)
    model.save(tmp_path / "model")
    assert textcat.load(tmp_path / "model").classify("reimburse") == model.classify("reimburse")
    with pytest.raises(textcat.ModelFileError, match="is another"):
        textcat.load(tmp_path / "model", encoder=encoder)


@pytest.mark.parametrize(
    ("settings", "pool", "prompt", "most_tokens"),
    [
        ({}, lambda x: x.mean(0), [], 128),
        ({OWN: {"max_seq_length": 12}}, lambda x: x.mean(0), [], 12),
        ({POOLING: {"pooling_mode_cls_token": True}}, lambda x: x[0], [], 128),
        ({POOLING: {"pooling_mode": "max"}}, lambda x: x.max(0), [], 128),
        ({POOLING: {"pooling_mode_lasttoken": True}}, lambda x: x[-1], [], 128),
        ({"config_sentence_transformers.json": PROMPT}, lambda x: x.mean(0), ["topic"], 128),
    ],
)
def test_vectors_follow_the_original_weights_and_the_models_settings(
    reference, encoder_copy, settings, pool, prompt, most_tokens
):
    texts = ["my parcel is late", "money back", "the van never came and i am cross " * 20]
    expected = [pool(reference([*prompt, *text.split()][: most_tokens - 2])) for text in texts]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert vectors(encoder_copy(settings), texts) == pytest.approx(expected, abs=1e-5)


def test_any_text_gets_a_vector_and_a_blank_one_zeros(encoder):
    found = vectors(encoder, ["", " \n", "a\x00b", "half \ud83d", "😀", "x" * 1_000_000])
    assert np.linalg.norm(found, axis=1) == pytest.approx([0, 0, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"onnx/model.onnx": None}, "(needs|has no) onnx/model.onnx"),
        ({"onnx/model.onnx": "cut short"}, "cannot be run"),
        ({OWN: ["a list"]}, "damaged settings"),
        ({POOLING: {"pooling_mode_weightedmean_tokens": True}}, "pools by weightedmean"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "after pooling"),
    ],
)
def test_an_encoder_that_cannot_be_followed_is_refused(encoder_copy, files, message):
    with pytest.raises(textcat.OptionError, match=message):
        vectors(encoder_copy(files), ["text"])


@pytest.mark.usefixtures("encoder")
def test_a_name_that_is_nowhere_is_explained():
    with pytest.raises(textcat.OptionError, match="neither a folder nor a hub name"):
        vectors("./no/such/folder", ["text"])


def test_the_base_install_needs_none_of_it_and_says_what_to_add():
    script = """
import sys
sys.modules.update(dict.fromkeys(["huggingface_hub", "onnxruntime", "tokenizers"]))
import textcat
print(textcat.train(["late van", "my fee"], "a b".split()).predict(["van"]))
textcat.train(["late van", "my fee"], "a b".split(), encoder="some/name")
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "['a']\n"
    assert "pip install 'textcat-engine[encoder]'" in run.stderr
