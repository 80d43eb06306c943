import pytest

from tests.service.harness import problem

pytestmark = pytest.mark.usefixtures("support_job")

TEXTS = ["my parcel is late", "", "zzqx vvkp", "İİ ﬁne 😡 refund", "refund " * 10_000]


@pytest.mark.parametrize(
    "keywords", [{}, {"top_k": 1}, {"top_k": 100}, {"explain": True}, {"min_confidence": 0.999}]
)
def test_many_texts_are_answered_as_in_python(server, support_model, keywords):
    expected = [each.to_dict() for each in support_model.classify_many(TEXTS, **keywords)]
    reply = server.classify(model="support", texts=TEXTS, **keywords)
    assert reply.json() == {"model": "support", "version": 1, "predictions": expected}


def test_one_text_is_answered_as_in_python(server, support_model):
    reply = server.classify(model="support", version=1, text=TEXTS[0])
    assert reply.json()["predictions"] == [support_model.classify(TEXTS[0]).to_dict()]


def test_no_texts_have_no_predictions(server):
    assert server.classify(model="support", texts=[]).json()["predictions"] == []


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({}, 422, "either text or texts"),
        ({"text": "a", "texts": ["b"]}, 422, "either text or texts"),
        ({"texts": "a"}, 422, "texts: Input should be a valid array"),
        ({"texts": ["a", None]}, 422, "texts[1]: Input should be a valid string"),
        ({"text": "a", "topk": 1}, 422, "topk: Extra inputs"),
        ({"text": "a", "top_k": 0}, 422, "top_k: Input should be greater"),
        ({"text": "a", "min_confidence": 2}, 422, "min_confidence"),
        ({"text": "a", "model": None}, 422, "say which one"),
        ({"text": "a", "model": "absent"}, 404, "no model 'absent'"),
        ({"text": "a", "model": "../x\0"}, 404, "no model"),
        ({"text": "a", "version": 2}, 404, "no version 2"),
        ({"text": "a", "version": 10**30}, 422, "version"),
        ({"text": "a" * 100_001}, 422, "100,000, set by TEXTCAT_MAX_TEXT_CHARACTERS"),
        ({"texts": ["a"] * 501}, 422, "500, set by TEXTCAT_MAX_CLASSIFY_TEXTS"),
        ({"texts": ["a"] * 500, "top_k": 5}, 422, "2,000, set by TEXTCAT_MAX_RANKED_LABELS"),
        ({"texts": ["a" * 90_000] * 3}, 413, "200,000, set by TEXTCAT_MAX_CLASSIFY_BYTES"),
    ],
)
def test_a_bad_request_is_explained(server, fields, status, message):
    assert message in problem(server.classify(**{"model": "support", **fields}), status)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff\xfe\x00",
        rb'{"model": "support", "text": "ok \ud83d"}',
        b'{"model": "support", "text": "ok", "min_confidence": NaN}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_a_malformed_body_is_refused(server, body):
    assert problem(server.http.post("/classify", content=body), 422)
