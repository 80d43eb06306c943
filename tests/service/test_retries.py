"""A request that is sent again with its Idempotency-Key makes nothing new."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import DOCUMENTS, PATIENCE, Server, problem

TABLE = {"file": ("new.csv", "text,label\n" + "refund my fee,a\nparcel is late,b\n" * 3)}
REQUESTS = {
    "train": ("POST", "/train", {"json": {"name": "m", "documents": DOCUMENTS}}),
    "upload": ("POST", "/train", {"data": {"name": "m"}, "files": TABLE}),
    "retrain": ("POST", "/models/m/retrain", {"json": {"activate": True}}),
    "score": ("POST", "/models/m/score", {"files": TABLE}),
    "audit": ("POST", "/audit", {"json": {"documents": DOCUMENTS}}),
    "audit examples": ("POST", "/models/m/audit", {}),
    "change": ("PATCH", "/models/m", {"json": {"min_confidence": 0.1}}),
}


@pytest.fixture(scope="module")
def replicas(roomy):
    """Two servers of one store."""
    roomy.train("m")
    with Server(roomy.folder, "--no-jobs") as other:
        yield roomy, other


def send(server, key, method, path, content):
    headers, params = {"idempotency-key": key}, {"wait": PATIENCE}
    return server.http.request(method, path, headers=headers, params=params, **content)


def made(server):
    """How many jobs and how many versions there are."""
    jobs, model = (server.http.get(path).json() for path in ("/jobs", "/models/m"))
    return len(jobs["jobs"]), len(model["versions"])


@pytest.mark.parametrize("kind", [*REQUESTS, "import"])
def test_all_sendings_get_what_the_first_made(replicas, small_file, kind):
    request = REQUESTS.get(kind) or ("PUT", "/models/m/file", {"content": small_file("one")})
    jobs, versions = made(replicas[0])
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda server: send(server, kind, *request), replicas * 2))
    replies.append(send(replicas[1], kind, *request))
    assert replies[0].is_success, replies[0].text
    assert [reply.json() for reply in replies] == [replies[0].json()] * 5
    makes_job = request[0] == "POST"
    makes_version = kind.split()[0] not in ("score", "audit")
    assert made(replicas[0]) == (jobs + makes_job, versions + makes_version)


def test_a_key_belongs_to_one_request_and_a_refusal_does_not_spend_it(roomy):
    def train(documents):
        return send(roomy, "one", "POST", "/train", {"json": {"name": "n", "documents": documents}})

    problem(train(DOCUMENTS[:1]), 422)
    assert train(DOCUMENTS).json()["version"] == 1
    assert "another request" in problem(train(DOCUMENTS[1:]), 422)
