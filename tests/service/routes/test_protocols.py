"""Other people's protocols, spoken by their own clients."""

import gzip
import json
import os
import subprocess
import zlib
from pathlib import Path

import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError

from tests.service.harness import AS_CLASSIFIER, CLASSIFY_KEY, PATIENCE

TEXTS = ["my parcel is late", "zzqx", "İİ ﬁne 😡 refund"]
MODEL = "/v2/models/help desk"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def hugging_face(keyed, name):
    return InferenceClient(f"http://127.0.0.1:{keyed.port}/models/{name}/hf", token=CLASSIFY_KEY)


def infer(keyed, data=TEXTS, shape=(3,), model=MODEL, **fields):
    tensor = {"name": "text", "datatype": "BYTES", "shape": shape, "data": data}
    body = {"inputs": [tensor], **fields}
    return keyed.http.post(f"{model}/infer", json=body, headers=AS_CLASSIFIER)


def test_hugging_faces_client_classifies(keyed, support_model):
    classify = hugging_face(keyed, "help desk").text_classification
    ranking = support_model.classify(TEXTS[0], top_k=100).ranking
    assert [(each.label, each.score) for each in classify(TEXTS[0])] == [
        (each.label, each.probability) for each in ranking
    ]
    [raw] = classify(TEXTS[0], top_k=1, function_to_apply="none")
    assert raw.score == ranking[0].raw_score


def test_hugging_faces_client_shows_the_error(keyed):
    with pytest.raises(HfHubHTTPError) as caught:
        hugging_face(keyed, "absent").text_classification("a")
    assert "no model 'absent'" in caught.value.server_message


def test_a_list_of_inputs_is_a_batch(keyed, support_model):
    body = {"inputs": TEXTS, "parameters": {"top_k": 1}, "options": {"wait_for_model": True}}
    reply = keyed.http.post("/models/help desk/hf", json=body, headers=AS_CLASSIFIER)
    assert [best["label"] for [best] in reply.json()] == support_model.predict(TEXTS)


@pytest.mark.skipif(
    "KSERVE_PYTHON" not in os.environ, reason="set KSERVE_PYTHON to a Python that has kserve"
)
def test_kserves_client_classifies(keyed, support_model):
    script = Path(__file__).with_name("kserve_client.py")
    url = f"http://127.0.0.1:{keyed.port}/ml/textcat"
    command = [os.environ["KSERVE_PYTHON"], script, url, CLASSIFY_KEY, "help desk", *TEXTS]
    seen = json.loads(subprocess.check_output(command, timeout=PATIENCE).splitlines()[-1])
    predictions = support_model.classify_many(TEXTS)
    assert (seen["live"], seen["model_ready"], seen["absent_ready"]) == (True, True, False)
    assert seen["ready"] is True
    assert seen["binary"] == seen["json"]
    assert seen["json"]["id"] == "r1"
    assert seen["json"]["label"] == [each.label or "" for each in predictions]
    assert seen["json"]["confidence"] == [each.confidence for each in predictions]
    assert seen["json"]["abstained"] == [False, True, False]
    assert "no model 'absent'" in seen["error"]


def test_metadata_describes_what_inference_returns(keyed):
    metadata = keyed.http.get(MODEL, headers=AS_CLASSIFIER).json()
    reply = infer(keyed, model=f"{MODEL}/versions/1")
    assert (metadata["versions"], reply.json()["model_version"]) == (["1"], "1")
    assert reply.json()["id"] == reply.headers["x-request-id"]
    assert metadata["outputs"] == [
        {"name": each["name"], "datatype": each["datatype"], "shape": [-1]}
        for each in reply.json()["outputs"]
    ]
    assert keyed.http.get("/v2/", headers=AS_CLASSIFIER).json()["name"] == "textcat"


@pytest.mark.parametrize(
    ("data", "shape"), [(TEXTS, [3]), (TEXTS, [3, 1]), ([[text] for text in TEXTS], [3, 1])]
)
def test_a_tensor_may_be_flat_or_nested(keyed, support_model, data, shape):
    reply = infer(keyed, data, shape, outputs=[{"name": "prediction"}], parameters={"top_k": 1})
    [output] = reply.json()["outputs"]
    expected = [each.to_dict() for each in support_model.classify_many(TEXTS, top_k=1)]
    assert list(map(json.loads, output["data"])) == expected


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"shape": [2]}, 422, "give [3] or [3, 1]"),
        ({"shape": [1, 3]}, 422, "give [3] or [3, 1]"),
        ({"data": [1, 2, 3]}, 422, "valid string"),
        ({"outputs": [{"name": "logits"}]}, 422, "no 'logits'"),
        ({"model": f"{MODEL}/versions/2"}, 404, "no version 2"),
        ({"model": f"{MODEL}/versions/latest"}, 422, "version"),
    ],
)
def test_a_bad_inference_has_the_protocols_error(keyed, fields, status, message):
    reply = infer(keyed, **fields)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/json")
    assert message in reply.json()["error"]


@pytest.mark.parametrize(
    ("binary", "message"), [(b"\x09\0\0\0abc", "cut short"), (b"\x01\0\0\0\xff", "not UTF-8")]
)
def test_bad_binary_data_is_explained(keyed, binary, message):
    tensor = {"name": "text", "datatype": "BYTES", "shape": [1]}
    head = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": len(binary)}}]})
    headers = {"inference-header-content-length": str(len(head)), **AS_CLASSIFIER}
    reply = keyed.http.post(f"{MODEL}/infer", content=head.encode() + binary, headers=headers)
    assert message in reply.json()["error"]


def test_a_model_without_probabilities_gives_raw_scores_and_no_confidence(server):
    server.train("plain", options={"calibrate": False})
    [expected] = server.classify(model="plain", text="refund").json()["predictions"]
    [[best, _]] = server.http.post("/models/plain/hf", json={"inputs": "refund"}).json()
    assert best == {"label": "billing", "score": expected["ranking"][0]["raw_score"]}
    outputs = infer(server, model="/v2/models/plain").json()["outputs"]
    assert "confidence" not in [each["name"] for each in outputs]


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_answered_as_a_plain_one(keyed, coding, pack):
    def send(content, coding=coding):
        headers = AS_CLASSIFIER | {"content-encoding": coding}
        return keyed.http.post(f"{MODEL}/infer", content=content, headers=headers)

    plain = infer(keyed, TEXTS * 2000, [6000])
    packed = pack(plain.request.content)
    assert send(packed).json()["outputs"] == plain.json()["outputs"]
    assert "cut short" in send(packed[:-20]).json()["error"]
    assert f"not valid {coding}" in send(b"plain").json()["error"]
    assert send(packed, "br").status_code == 415
    assert send(pack(b" " * 40_000_000)).status_code == 413


def test_an_empty_binary_batch_has_empty_outputs(keyed):
    tensor = {"name": "text", "datatype": "BYTES", "shape": [0]}
    body = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": 0}}]})
    headers = AS_CLASSIFIER | {"inference-header-content-length": str(len(body))}
    reply = keyed.http.post(f"{MODEL}/infer", content=body, headers=headers)
    assert [output["data"] for output in reply.json()["outputs"]] == [[]] * 5
