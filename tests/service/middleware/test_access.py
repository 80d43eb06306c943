"""Who may call what: with the two keys, and with none."""

import http.client
import re
from contextlib import closing

import pytest

from tests.service.harness import AS_CLASSIFIER, AS_MANAGER, PATIENCE, Server, problem

PROBES = {f"GET {under}/health/{probe}" for under in ("", "/v2") for probe in ("live", "ready")}
OPEN = PROBES | {"GET /"}
V2_MODELS = ["/v2/models/{name}", "/v2/models/{name}/versions/{version}"]
CLASSIFYING = {
    "POST /classify",
    "POST /models/{name}/hf",
    "GET /v2",
    *(f"GET {model}{end}" for model in V2_MODELS for end in ("", "/ready")),
    *(f"POST {model}/infer" for model in V2_MODELS),
}


def admitted(server, headers, refusal):
    """The operations of the whole description that are not refused with this status."""
    paths = server.http.get("/openapi.json").json()["paths"]
    return {
        f"{method.upper()} {path}"
        for path, operations in paths.items()
        for method in operations
        if server.http.request(method, re.sub(r"{\w+}", "1", path), headers=headers).status_code
        != refusal
    }


def test_no_key_opens_only_the_probes_and_the_consoles_page(keyed):
    assert admitted(keyed, {}, 401) == OPEN


def test_the_classify_key_opens_only_classifying(keyed):
    assert admitted(keyed, AS_CLASSIFIER, 403) == OPEN | CLASSIFYING
    assert "only classifies" in problem(keyed.http.get("/models", headers=AS_CLASSIFIER), 403)


def test_the_classify_key_alone_leaves_management_closed_and_shows_no_training_text(tmp_path):
    with Server(tmp_path) as server:
        server.train("near", options={"method": "knn"})
    with Server(tmp_path, classify_key="only-s0rting") as server:
        for headers in ({}, {"authorization": "Bearer"}, AS_MANAGER):
            assert problem(server.http.delete("/models/near", headers=headers), 401)
        query = {"model": "near", "text": "refund", "explain": True}
        reply = server.http.post("/classify", json=query, headers=AS_CLASSIFIER)
        assert reply.json()["predictions"][0]["explanation"]["neighbors"]
        assert "invoice" not in reply.text


@pytest.mark.parametrize(
    "given", [b"", b"Bearer", b"Bearer wrong", b"Bearer s3cre", b"Basic s3cret", b"Bearer \xff"]
)
@pytest.mark.parametrize(("method", "path"), [("POST", "/classify"), ("GET", "/models")])
def test_a_wrong_key_is_refused(keyed, method, path, given):
    reply = keyed.http.request(method, path, headers={"authorization": given})
    assert "Bearer" in problem(reply, 401)
    assert reply.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(("headers", "status"), [({}, 401), (AS_CLASSIFIER, 403)])
def test_an_upload_is_refused_before_its_body(keyed, headers, status):
    with closing(http.client.HTTPConnection("127.0.0.1", keyed.port, timeout=PATIENCE)) as client:
        client.request("POST", "/train", headers={"content-length": "900000000", **headers})
        assert client.getresponse().status == status


def test_with_a_key_any_name_will_do(keyed):
    headers = {"host": "ml.example", "origin": "https://desk.example", **AS_MANAGER}
    assert keyed.http.get("/models", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "localhost:8000", "origin": "http://localhost:8000"},
        {"host": "[::1]:8000"},
        {"host": "192.0.2.7"},
        {"host": "textcat.internal:8000"},
        {"origin": "https://console.example"},
    ],
)
def test_without_a_key_the_servers_own_names_and_pages_are_answered(server, headers):
    assert server.http.get("/models", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        ({"origin": "https://other.example"}, "other sites"),
        ({"origin": "null"}, "other sites"),
        ({"host": "localhost:8000", "origin": "http://localhost:3000"}, "other sites"),
        ({"host": "other.example", "origin": "http://other.example"}, "TEXTCAT_ALLOWED_HOSTS"),
        ({"host": "localhost.other.example"}, "TEXTCAT_ALLOWED_HOSTS"),
    ],
)
def test_without_a_key_other_sites_are_refused(server, headers, message):
    assert message in problem(server.http.post("/train", headers=headers), 403)
    assert server.http.get("/health/live", headers=headers).status_code == 200
