"""Labels through renamings, and examples through an export."""

import pytest

from tests.service.harness import DOCUMENTS, problem

SWAP = {"billing": "shipping", "shipping": "billing"}
THIRD = [{"text": f"{thing} is lost", "label": "account"} for thing in ("login", "pin", "key")]


def labels_of(server, name):
    return server.http.get(f"/models/{name}").json()["labels"]


def test_a_label_is_renamed_once(roomy):
    def documents(*labels):
        topics = zip(["refund", "parcel", "password"], labels, strict=True)
        return [{"text": f"{t} {n}", "label": label} for t, label in topics for n in range(3)]

    roomy.train("shift", documents("P1", "P2", "P3"))
    roomy.post("shift", {"id": "c", "text": "refund now", "label": "P1"})
    roomy.retrain("shift", label_map={"P1": "P2", "P2": "P3", "P3": "P4"}, activate=True)
    roomy.train("shift", documents("P2", "P3", "P4"), activate=False)
    assert roomy.retrain("shift", activate=True).json()["version"] == 4
    answers = roomy.classify(model="shift", texts=["refund", "parcel", "password"]).json()
    assert [each["ranking"][0]["label"] for each in answers["predictions"]] == ["P2", "P3", "P4"]
    assert roomy.examples("shift")["c"][1] == "P2"


def test_a_map_that_comes_with_every_upload_renames_a_correction_once(roomy):
    roomy.train("nightly", label_map=SWAP)
    roomy.post("nightly", {"id": "c", "text": "refund now", "label": "shipping"})
    before = roomy.examples("nightly")
    roomy.train("nightly", label_map=SWAP)
    assert roomy.examples("nightly") == before
    assert before["row-0"][1] == before["c"][1] == "shipping"


def test_a_rollback_renames_what_was_posted_under_the_new_name(roomy):
    roomy.train("back")
    roomy.retrain("back", label_map={"billing": "money"}, activate=True)
    roomy.post("back", {"id": "c", "text": "refund now", "label": "money"})
    roomy.activate("back", 1)
    roomy.retrain("back", activate=True).raise_for_status()
    assert labels_of(roomy, "back") == ["billing", "shipping"]
    assert roomy.examples("back")["c"][1] == "billing"


def test_models_with_the_same_upload_keep_their_examples_apart(roomy):
    for name in ("ours", "theirs"):
        roomy.train(name)
    before = roomy.examples("theirs")
    roomy.post("ours", DOCUMENTS[0] | {"label": "shipping"})
    roomy.erase("ours", "row-1").raise_for_status()
    roomy.http.delete("/models/ours").raise_for_status()
    assert roomy.examples("theirs") == before


def test_many_examples_are_listed_in_order(roomy):
    rows = [{"id": n, "text": f"text {n}", "label": n % 2} for n in range(2400)]
    roomy.train("many", rows[:1200])
    roomy.post("many", *rows[1200:])
    listed, after = [], 0
    while after is not None:
        query = {"limit": 1000, "after": after}
        page = roomy.http.get("/models/many/examples", params=query).json()
        listed, after = listed + [each["id"] for each in page["examples"]], page["next"]
    assert listed == list(range(2400))


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
def test_an_export_posted_back_changes_nothing(roomy, format):
    name, path = f"export-{format}", f"/models/export-{format}/examples"
    cells = ["@shop hi", "=1+1", "'=quoted", "''-twice", "it's", " spaced ", "two\nlines", "007"]
    awkward = [{"id": f"={n}", "text": cell, "label": "-x"} for n, cell in enumerate(cells)]
    conflicting = [{"text": "same", "label": label} for label in ("billing", "shipping")]
    roomy.train(name, [*DOCUMENTS, *awkward[:4], *conflicting], validation=DOCUMENTS[2:4])
    roomy.post(name, *awkward[4:], {"id": 7, "text": "numbered", "label": "billing"})
    before = roomy.examples(name)
    file = roomy.http.get(path, params={"format": format}).content
    receipt = roomy.http.post(path, files={"file": (f"all.{format}", file)}).json()
    assert (receipt["added"], receipt["replaced"], receipt["unchanged"]) == (0, 0, len(before))
    assert roomy.examples(name) == before


def test_a_workbook_refuses_a_text_that_it_would_cut(roomy):
    roomy.train("long", [*DOCUMENTS, {"text": "word " * 8000, "label": "billing"}])
    assert "32,767" in problem(roomy.http.get("/models/long/examples?format=xlsx"), 422)


def test_a_correction_that_agrees_with_a_validation_row_still_relabels_its_text(roomy):
    corrected = DOCUMENTS[0] | {"label": "shipping"}
    roomy.train("agreeing", validation=[corrected, DOCUMENTS[1]])
    assert roomy.post("agreeing", corrected).json()["replaced"] == 1
    assert roomy.examples("agreeing")["row-0"][1] == "shipping"


def test_a_label_that_came_back_can_be_retired_again(roomy):
    documents = [*DOCUMENTS, {"text": "cheap pills", "label": "spam"}]
    roomy.train("again", documents, label_map={"spam": None})
    roomy.retrain("again", label_map={"spam": "spam"}, activate=True)
    roomy.post("again", {"id": "c", "text": "cheap watches", "label": "spam"})
    assert roomy.examples("again")["c"][1] == "spam"
    roomy.train("again", documents, label_map={"spam": None})
    assert roomy.examples("again")["c"][1] is None


def test_a_map_that_was_undone_applies_again(roomy):
    roomy.train("undone", label_map=SWAP)
    roomy.post("undone", {"id": "c", "text": "refund now", "label": "shipping"})
    roomy.retrain("undone", label_map=SWAP, activate=True)
    roomy.train("undone", label_map=SWAP)
    examples = roomy.examples("undone")
    assert examples["row-0"][1] == examples["c"][1] == "shipping"


def test_importing_a_versions_file_brings_back_its_names(roomy):
    roomy.train("own")
    before, file = roomy.examples("own"), roomy.http.get("/models/own/file").content
    roomy.retrain("own", label_map=SWAP, activate=True)
    roomy.put_model("own", file)
    assert roomy.examples("own") == before


def test_a_version_that_loses_labels_to_an_earlier_merge_is_not_promoted(roomy):
    fourth = [each | {"text": f"hi {each['text'][:3]}", "label": "chat"} for each in THIRD]
    roomy.train("apart", [*DOCUMENTS, *THIRD, *fourth])
    roomy.retrain("apart", label_map={"billing": "x", "shipping": "x"}, activate=True)
    roomy.train("apart", [*(each | {"label": "x"} for each in DOCUMENTS), *THIRD, *fourth])
    roomy.activate("apart", 1)
    result = roomy.retrain("apart").json()["result"]
    assert not result["activated"]
    assert "lacks 'billing'" in result["reason"]


def test_a_list_with_a_merged_name_has_no_meaning_where_its_labels_are_apart(roomy):
    roomy.train("sets", [{"text": e["text"], "labels": [e["label"]]} for e in DOCUMENTS + THIRD])
    roomy.retrain("sets", label_map={"billing": "x", "shipping": "x"}, activate=True)
    roomy.post("sets", {"id": "c", "text": "refund my pin", "labels": ["x", "account"]})
    roomy.activate("sets", 1)
    assert roomy.examples("sets")["c"][1] is None


def test_an_integer_label_stays_one_through_a_rollback(roomy):
    roomy.train("numbers", [each | {"label": len(each["label"])} for each in DOCUMENTS])
    roomy.retrain("numbers", label_map={"7": 5}, activate=True)
    roomy.post("numbers", {"id": "c", "text": "refund now", "label": 5})
    roomy.activate("numbers", 1)
    assert roomy.examples("numbers")["c"][1] == 7
