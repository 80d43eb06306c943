import pytest

from tests.service.harness import problem


def test_a_trained_model_is_listed(server, support_job, support_model):
    [listed] = [m for m in server.http.get("/models").json()["models"] if m["name"] == "support"]
    assert (listed["version"], listed["active"]) == (1, True)
    assert listed["method"] == support_model.options["method"]
    assert listed["labels"] == list(support_model.labels)
    assert listed["created_at"][:15] >= support_job.json()["created_at"][:15]

    details = server.http.get("/models/support").json()
    assert details.items() >= listed.items()
    assert details["options"] == support_model.options
    assert details["report"] == support_job.json()["result"]["report"]
    assert [version["digest"] for version in details["versions"]] == [listed["digest"]]


def test_the_life_of_a_name(server):
    def answer(**fields):
        reply = server.classify(model="life", text="refund my fee", **fields).json()
        return reply["version"], reply["predictions"][0]["label"]

    assert server.train("life", activate=False).json()["result"]["activated"] is False
    assert "no active version" in problem(server.classify(model="life", text="a"), 409)
    assert answer(version=1) == (1, "billing")

    server.train("life", label_map={"billing": "money"})
    assert answer() == (2, "money")
    assert answer(version=1) == (1, "billing")
    versions = server.http.get("/models/life").json()["versions"]
    assert [(each["version"], each["active"]) for each in versions] == [(1, False), (2, True)]

    assert server.http.delete("/models/life").status_code == 204
    assert "no model" in problem(server.classify(model="life", text="a"), 404)
    assert "life" not in [model["name"] for model in server.http.get("/models").json()["models"]]

    server.train("life")
    assert answer() == (3, "billing")


@pytest.mark.parametrize("method", ["GET", "DELETE"])
@pytest.mark.parametrize("name", ["absent", "..%2Fx", "a/b", "%00", "%ff", "a" * 300])
def test_an_unknown_name_is_not_found(server, method, name):
    assert problem(server.http.request(method, f"/models/{name}"), 404)
