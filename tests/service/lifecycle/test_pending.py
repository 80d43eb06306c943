"""What awaits a retraining, and what each version says of itself."""

from tests.service.harness import DOCUMENTS, problem


def pending(server, name):
    return server.http.get(f"/models/{name}/pending").json()


def rename(server, name, old, new):
    return server.http.post(f"/models/{name}/renamings", json={"old": old, "new": new})


def test_a_waiting_rename_stays_with_its_label_through_a_swap_and_a_rollback(roomy):
    roomy.train("swap")
    for old, new in ("billing", "spare"), ("shipping", "billing"), ("spare", "shipping"):
        rename(roomy, "swap", old, new)
    swap = pending(roomy, "swap")["label_map"]
    assert swap == {"billing": "shipping", "shipping": "billing"}
    roomy.retrain("swap", label_map=swap, activate=False)
    assert pending(roomy, "swap")["label_map"] == swap
    roomy.activate("swap", 2)
    assert pending(roomy, "swap")["label_map"] == {}

    rename(roomy, "swap", "billing", "vans")
    roomy.activate("swap", 1)
    assert pending(roomy, "swap")["label_map"] == {"shipping": "vans"}
    assert "any more" in problem(rename(roomy, "swap", "shipping", "post"), 409)
    undone = roomy.http.delete("/models/swap/renamings", params={"label": "shipping"})
    assert undone.json()["label_map"] == {}


def test_posts_wait_until_a_version_that_learnt_them_is_active(roomy):
    roomy.train("posts")
    roomy.post("posts", {"id": "a", "text": "wrong sum", "label": "billing"})
    roomy.retrain("posts", activate=False)
    assert [each["id"] for each in pending(roomy, "posts")["latest"]] == ["a"]
    roomy.http.patch("/models/posts", params={"version": 2}, json={"min_confidence": 0.6})
    assert pending(roomy, "posts")["posted"] == 0
    versions = roomy.http.get("/models/posts").json()["versions"]
    assert [
        (*map(each["origin"].get, ("kind", "built_on", "posted")), each["promoted"])
        for each in versions
    ] == [("upload", None, 0, True), ("retraining", 1, 1, True), ("decision", 2, 0, True)]


def test_reviews_go_with_their_text_their_upload_and_their_model(roomy):
    def review(*rows):
        documents = [DOCUMENTS[row] | {"id": f"row-{row}"} for row in rows]
        body = {"documents": documents, "reviewed": True}
        assert roomy.http.post("/models/seen/examples", json=body).json()["unchanged"] == len(rows)

    roomy.train("seen")
    review(0, 1)
    roomy.erase("seen", "row-0")
    assert pending(roomy, "seen")["reviewed"] == ["row-1"]
    roomy.train("seen")
    assert pending(roomy, "seen")["reviewed"] == []
    review(2)
    rename(roomy, "seen", "billing", "money")
    roomy.http.delete("/models/seen")
    roomy.train("seen")
    assert not any(map(pending(roomy, "seen").get, ("reviewed", "label_map")))
