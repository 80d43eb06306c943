"""Times, groups, costs and the gate, over HTTP."""

import io
import json
from dataclasses import replace

import textcat
from tests import tables
from tests.service.harness import problem


def documents(corpus, prefix="T"):
    rows = enumerate(
        zip(corpus.texts, corpus.labels, corpus.times or [None] * len(corpus), strict=True)
    )
    return [
        {"id": f"{prefix}{row}", "text": text, "label": label, "time": time and str(time)}
        for row, (text, label, time) in rows
    ]


def post(server, name, documents, **fields):
    return server.http.post(
        f"/models/{name}/examples", json={"documents": documents, **fields}
    ).json()


def test_an_uploads_dates_and_groups_last_through_retraining(server):
    content = tables.as_csv(tables.drifting(), "{:%d.%m.%Y}".format)
    expected = textcat.train(textcat.read(io.BytesIO(content.encode()))).report.to_dict()
    assert server.upload("dated", content).json()["result"]["report"] == json.loads(
        json.dumps(expected)
    )
    assert server.retrain("dated").json()["result"]["report"]["accuracy"] == expected["accuracy"]
    export = server.http.get("/models/dated/examples", params={"format": "csv"}).content
    again = server.http.post("/models/dated/examples", files={"file": ("x.csv", export)}).json()
    assert (again["unchanged"], b"2024-01-01" in export) == (600, True)
    declined = server.upload("undated", content, time="false").json()["result"]["report"]
    assert declined["measured_on"]["split"] == "shuffled"

    content = tables.as_csv(tables.by_customer())
    preview = server.http.post("/preview", files={"file": ("x.csv", content)}).json()
    assert preview["possible_groups"] == ["customer"]
    server.upload("grouped", content, group="customer").raise_for_status()
    assert (
        server.retrain("grouped").json()["result"]["report"]["measured_on"]["split"]
        == "other_groups"
    )
    assert "is no date" in problem(server.upload("grouped", content, time="customer"), 422)


def test_later_rows_that_were_all_sent_in_show_what_corrections_gained(server):
    server.train("months", documents(tables.drifting())).raise_for_status()
    corrections = documents(tables.drifting(45, 600), "C")
    assert post(server, "months", corrections)["added"] == 45
    job = server.retrain("months", activate=False).json()
    assert "45 corrections are later" in job["warnings"][-1]

    later = documents(tables.drifting(75, 645), "L")
    post(server, "months", later[:5])
    receipts = [post(server, "months", later, role="representative") for _ in range(2)]
    assert [(r["added"], r["replaced"], r["unchanged"]) for r in receipts] == [
        (70, 5, 0),
        (0, 0, 75),
    ]
    assert len(server.examples("months", role="representative")) == 675
    result = server.retrain("months").json()["result"]
    comparison = result["comparison"]
    assert (result["activated"], comparison["rows"]) == (True, 75)
    assert comparison["new_accuracy"] > comparison["old_accuracy"] + 0.15
    assert "to 2024-08-27" in result["report"]["measured_on"]["note"]


def test_a_text_that_comes_again_on_another_day_is_another_row(server):
    server.train("bank").raise_for_status()
    rows = [{"text": "rent", "label": "billing", "time": f"2024-0{month}-28"} for month in (1, 2)]
    assert [post(server, "bank", rows, role="representative")["added"] for _ in range(2)] == [2, 0]


def test_a_version_that_loses_a_small_label_is_not_promoted(server):
    corpus = tables.lopsided(10_000, 0, share=0.02)
    server.train("fraud", documents(corpus)).raise_for_status()
    wrong = tables.lopsided(300, 5, share=1).texts
    post(server, "fraud", [{"text": text, "label": "fine"} for text in wrong])
    job = server.retrain("fraud").json()
    assert not job["result"]["activated"]
    assert "The recall of 'fraud' fell" in job["result"]["reason"]

    later = documents(tables.lopsided(10_000, 1, share=0.02))
    body = {"documents": later, "against": 1, "min_recall": {"fine": 0.9}}
    gate = server.http.post("/models/fraud/evaluate?version=2", json=body).json()["gate"]
    assert (gate["passed"], "'fraud'" in gate["failures"][-1]) == (False, True)
    problem(server.http.post("/models/fraud/evaluate", json=body | {"against": 9}), 404)

    changed = job["result"]["comparison"]["changed"][0]
    assert changed["text"] == corpus.texts[int(changed["id"][1:])]
    server.http.delete(f"/models/fraud/examples/{changed['id']}").raise_for_status()
    assert changed["text"] not in server.http.get(f"/jobs/{job['id']}").text


def test_costs_and_targets_change_without_training_and_follow_a_renaming(server):
    server.train("costs", documents(tables.lopsided(3000, 0))).raise_for_status()
    options = {"costs": {"fraud": 10}, "target_recall": {"fraud": 0.8}}
    report = server.http.patch("/models/costs", json=options).json()["report"]
    assert report["per_label"]["fraud"]["recall"] >= 0.8
    assert "'scam'" in problem(server.http.patch("/models/costs", json={"costs": {"scam": 2}}), 422)
    assert server.retrain("costs", label_map={"fraud": "scam"}).json()["result"]["activated"]
    assert server.http.get("/models/costs").json()["options"]["costs"] == {"scam": 10}
    rows = [
        each | {"label": each["label"].replace("fraud", "scam")}
        for each in documents(tables.lopsided(1000, 1))
    ]
    gate = server.http.post(
        "/models/costs/evaluate", json={"documents": rows, "against": 2}
    ).json()["gate"]
    assert gate["comparison"]["changed_rows"] == 0
    dropped = server.retrain("costs", options={"costs": None, "target_recall": None})
    assert dropped.json()["result"]["activated"]


def test_six_merchants_are_answered(server):
    shops = [f"{name},{'ab'[at % 2]}\n" for at, name in enumerate(tables.MERCHANTS[:6])]
    job = server.upload("shops", "text,label\n" + "".join(shops) * 10, target_precision="0.9")
    assert job.json()["result"]["report"]["repeats"]["accuracy"] == 1
    assert (
        server.classify(model="shops", text=tables.MERCHANTS[1]).json()["predictions"][0]["label"]
        == "b"
    )


def test_a_posted_file_is_read_as_the_upload_was(server):
    corpus = replace(tables.drifting(), groups=[f"c{row % 20}" for row in range(600)])
    content = tables.as_csv(corpus, "{:%m/%d/%Y}".format).replace("created", "closed")
    server.upload("usual", content, time="closed", group="customer").raise_for_status()
    files = {"file": ("x.csv", "text,label,customer,closed\nnew,a,Ann,08/03/2024\n")}
    server.http.post("/models/usual/examples", files=files).raise_for_status()
    [posted] = server.http.get("/models/usual/examples?role=correction").json()["examples"]
    assert (posted["time"], posted["group"]) == ("2024-08-03T00:00:00Z", "Ann")
