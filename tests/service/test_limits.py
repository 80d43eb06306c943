"""The operator's limits on bodies and on training."""

import http.client
import json
from contextlib import closing

import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, problem
from textcat.options.methods import METHODS
from textcat.options.resolved import COMMON_GROUPS
from textcat_service.limits import permitted_options
from textcat_service.settings import Settings


@pytest.mark.usefixtures("support_job")
@pytest.mark.parametrize(
    ("path", "limit", "variable"),
    [
        ("/classify", 200_000, "TEXTCAT_MAX_CLASSIFY_BYTES"),
        ("/models/support/hf", 200_000, "TEXTCAT_MAX_CLASSIFY_BYTES"),
        ("/v2/models/support/infer", 200_000, "TEXTCAT_MAX_CLASSIFY_BYTES"),
        ("/train", 3_000_000, "TEXTCAT_MAX_UPLOAD_BYTES"),
    ],
)
def test_a_body_that_never_ends_is_refused_on_crossing_the_limit(server, path, limit, variable):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as client:
        client.putrequest("POST", path)
        client.putheader("transfer-encoding", "chunked")
        client.endheaders(b"%x\r\n%s\r\n" % (limit + 1, b" " * (limit + 1)))
        reply = client.getresponse()
        assert reply.status == 413
        assert f"{limit:,}, set by {variable}" in json.load(reply)["detail"]
    assert list((server.data / "staging").glob("*/body")) == []


def test_too_many_labels_are_refused(server, tmp_path):
    documents = [{"text": f"text {row}", "label": row // 2} for row in range(202)]
    assert "100, set by TEXTCAT_MAX_MODEL_LABELS" in problem(server.train("many", documents), 422)
    texts, labels = zip(*(document.values() for document in documents), strict=True)
    textcat.train(texts, labels, calibrate=False).save(tmp_path / "many.textcat")
    imported = server.put_model("many", (tmp_path / "many.textcat").read_bytes())
    assert "100, set by TEXTCAT_MAX_MODEL_LABELS" in problem(imported, 422)


def test_too_long_a_search_is_refused(server):
    reply = server.train("slow", DOCUMENTS, options={"method": "auto", "time_budget": 101})
    assert "100, set by TEXTCAT_MAX_TIME_BUDGET" in problem(reply, 422)


@pytest.mark.parametrize(
    ("given", "permitted"),
    [
        ({}, {"threads": 3}),
        ({"threads": "2"}, {"threads": 2}),
        ({"threads": 64}, {"threads": 3}),
        ({"method": "auto"}, {"method": "auto", "threads": 3, "time_budget": 10}),
    ],
)
def test_caps_also_bind_the_defaults(given, permitted):
    assert permitted_options(given, Settings(max_threads=3, max_time_budget=10)) == permitted


def test_a_request_cannot_name_a_folder_on_the_server(server, tmp_path):
    reply = server.train("local", options={"encoder": str(tmp_path)})
    assert "encoder" in problem(reply, 422)


def test_no_other_option_takes_free_text():
    """Free text could name a path or a download. `permitted_options` must check such an option."""
    free = {
        name
        for group in (*COMMON_GROUPS, *METHODS.values())
        for name, schema in group.model_json_schema()["properties"].items()
        for form in schema.get("anyOf", [schema])
        if form.get("type") == "string" and form.keys().isdisjoint({"enum", "const"})
    }
    # All but the first hold a language, words or a separator.
    assert free == {"encoder", "encoder_prefix", "hierarchy", "stem", "stop_words"}
