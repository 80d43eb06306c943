"""Metrics, logs, and what works under a path prefix."""

import json
import logging
import re
from collections import Counter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.harness import API_KEY, AS_MANAGER, CLASSIFY_KEY, Server, eventually
from textcat_service.logs import JsonFormatter
from textcat_service.routes.metrics import FAMILIES

TEXTS = ["my parcel is late", "refund my invoice zzqx", "zzqx", "I forgot my password"]
ANEW = {"connection": "close", **AS_MANAGER}


def scrape(server):
    """Each sample's value, by its name and its labels' values in the order of their names."""
    return Counter(
        {
            (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
            for family in text_string_to_metric_families(
                server.http.get("/metrics", headers=ANEW).text
            )
            for sample in family.samples
        }
    )


def test_metrics_are_the_sum_over_workers(model_file, support_model, tmp_path):
    with Server(
        tmp_path, model_file, "--workers", 2, max_metric_labels=3, log_level="debug"
    ) as two:
        sent = 0

        def both_have_answered():
            nonlocal sent
            sent += 1
            assert two.http.post("/classify", json={"texts": TEXTS}, headers=ANEW).is_success
            lines = [line for line in two.log() if line.get("route") == "/classify"]
            return len({line["process"] for line in lines}) == 2

        eventually(both_have_answered)
        # Whichever worker is asked, the other's last second has to reach it.
        texts = "textcat_texts_total", "help desk"
        eventually(lambda: all(scrape(two)[texts] == sent * len(TEXTS) for _ in range(20)))
        found = scrape(two)

    predictions = support_model.classify_many(TEXTS) * sent
    named = support_model.labels[:3]
    labels = Counter(
        label if label in named else "__other__" for each in predictions for label in each.labels
    )
    assert len(labels) > 1
    assert "__other__" in labels
    assert {key[1]: found[key] for key in found if key[0] == "textcat_predictions_total"} == labels
    assert found["textcat_abstentions_total", "help desk", "no_known_terms"] == sent
    assert found["textcat_requests_total", "POST", "/classify", "200"] == sent
    assert found["textcat_request_seconds_bucket", "+Inf", "POST", "/classify"] == sent
    for field in ("confidence", "unknown_words"):
        values = [getattr(each, field) for each in predictions]
        assert found[f"textcat_{field}_sum", "help desk"] == pytest.approx(sum(values))
        assert found[f"textcat_{field}_bucket", "0.5", "help desk"] == sum(v <= 0.5 for v in values)


@pytest.mark.usefixtures("support_job")
def test_metrics_count_jobs_and_name_nothing_that_a_client_made_up(server):
    server.http.get("/models/made-up")
    server.http.get("/made-up")
    server.classify(model="made-up", text="a")
    found = scrape(server)
    assert found["textcat_jobs", "train", "succeeded"] >= 1
    assert ("textcat_jobs", "train", "queued") in found
    assert found["textcat_requests_total", "GET", "/models/{name}", "404"] >= 1
    assert "made-up" not in str(found)


def test_the_manual_has_every_metric():
    manual = (Path(__file__).parents[3] / "docs" / "deploying.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `textcat_(\w+?)(?:_total)?`", manual, re.MULTILINE)) == set(
        FAMILIES
    )


def test_the_log_has_request_ids_and_no_text_or_key(keyed):
    private = "my card is 4111-private"
    keyed.http.post("/classify", json={"text": private, private: 1}, headers=AS_MANAGER)
    keyed.http.get(f"/models/{private}?q={private}", headers=AS_MANAGER)
    keyed.http.get("/models", headers={"authorization": f"Bearer {private}"})
    headers = {"x-request-id": "trace-7", **AS_MANAGER}
    reply = keyed.http.post("/classify", json={"text": private}, headers=headers)
    assert reply.headers["x-request-id"] == "trace-7"
    [line] = eventually(lambda: [x for x in keyed.log() if x.get("request_id") == "trace-7"])
    assert (line["method"], line["route"], line["status"]) == ("POST", "/classify", 200)
    assert not re.search(f"4111-private|{API_KEY}|{CLASSIFY_KEY}", str(keyed.log()))


def test_a_missing_or_odd_request_id_is_replaced_even_in_a_refusal(keyed):
    replies = [keyed.http.get("/models", headers=each) for each in ({}, {"x-request-id": '"a b"'})]
    first, second = (reply.headers["x-request-id"] for reply in replies)
    assert first != second
    assert re.fullmatch(r"[\w-]+", second)


def test_an_exception_is_logged_without_its_message():
    private = "4111-private"
    with pytest.raises(ValueError, match=private) as caught:
        int(private)
    record = logging.makeLogRecord({"exc_info": (caught.type, caught.value, caught.tb)})
    logged = json.loads(JsonFormatter().format(record))["exception"]
    assert logged.endswith("ValueError")
    assert __file__ in logged
    assert private not in logged


@pytest.mark.parametrize("kept", ["", "/ml/textcat"])
def test_a_proxy_may_strip_the_prefix_or_keep_it(keyed, kept):
    assert keyed.http.post(f"{kept}/classify", json={"text": "a"}, headers=AS_MANAGER).is_success
    assert keyed.http.get(f"{kept}/models", headers=AS_MANAGER).is_success
    assert keyed.http.get(f"{kept}/models").status_code == 401
    assert keyed.http.get(f"{kept}/openapi.json").json()["servers"] == [{"url": "/ml/textcat"}]


def test_the_docs_page_needs_no_key_and_no_internet(keyed):
    page = keyed.http.get("/docs").text
    assert "://" not in page
    needed = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
    assert len(needed) == 4
    for path in needed:
        assert path.startswith("/ml/textcat/")
        assert keyed.http.get(path).status_code == 200
