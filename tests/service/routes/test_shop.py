"""A shop's file with fields and levels, from its upload to a scored file."""

import io
import json

import pytest

import textcat
from tests import tables
from tests.service.harness import problem

LEVELS, FIELDS = ["Department", "Aisle", "Shelf"], ["price", "store"]
CONTENT, LATER = tables.shop_csv(tables.shop(400, 0)), tables.shop(20, 1)
ROWS = [dict(zip(FIELDS, row, strict=True)) for row in zip(*LATER.fields.values(), strict=True)]


def upload(server, name):
    return server.upload(name, CONTENT, levels=LEVELS, fields=FIELDS, target_precision="0.95")


def test_it_gives_pythons_answers_at_each_step(server):
    def check(model):
        reply = server.classify(model="shop", texts=LATER.texts, fields=ROWS, explain=True).json()
        expected = model.classify_many(LATER.texts, fields=ROWS, explain=True)
        assert reply["predictions"] == json.loads(json.dumps([each.to_dict() for each in expected]))

    upload(server, "shop").raise_for_status()
    corpus = textcat.read(io.BytesIO(CONTENT.encode()), levels=LEVELS, fields=FIELDS)
    check(textcat.train(corpus, target_precision=0.95))
    assert server.http.get("/models/shop").json()["fields"] == FIELDS

    fix = {"text": "new", "label": "Home > Rugs", "fields": {"price": 300}}
    assert server.post("shop", fix).json()["added"] == 1
    server.retrain("shop", activate=True).raise_for_status()
    fixes = textcat.Corpus(["new"], ["Home > Rugs"], fields=[fix["fields"]])
    check(model := textcat.train(corpus, corrections=fixes, target_precision=0.95))

    job = server.score("shop", tables.shop_csv(LATER), format="json").json()
    scored = server.http.get(f"/jobs/{job['id']}/file").json()
    answers = model.classify_many(LATER.texts, fields=ROWS)
    assert [row["predicted_label"] for row in scored] == [each.label for each in answers]
    files = {"file": ("later.csv", tables.shop_csv(LATER))}
    report = server.http.post("/models/shop/evaluate", files=files).json()
    assert report["accuracy"] == pytest.approx(textcat.evaluate(model, LATER).accuracy)

    one = server.classify(model="shop", text="new", fields={"price": 4}, within=["Home"]).json()
    assert one["predictions"][0]["path"][0] == {"label": "Home", "probability": pytest.approx(1)}
    assert "Did you mean 'price'" in problem(
        server.classify(model="shop", text="a", fields={"prise": 1}), 422
    )
    assert "each of the 2" in problem(
        server.classify(model="shop", texts=["a", "b"], fields={"price": 1}), 422
    )
    assert "no field 'prise'" in problem(server.post("shop", fix | {"fields": {"prise": 1}}), 422)


def test_examples_keep_their_fields_and_a_branch_moves(server):
    upload(server, "shelves").raise_for_status()
    twins = [
        {"id": n, "text": "gift box", "label": label, "fields": {"price": f"-{n},5"}}
        for n, label in [(9000, "Home"), (9001, "Food > Bread")]
    ]
    server.post("shelves", *twins).raise_for_status()
    server.post("shelves", {"id": 9000, "text": "gift box", "label": "Home > Lamps"})
    stored = server.http.get("/models/shelves/examples?role=correction").json()["examples"]
    assert [(e["label"], e["fields"]["price"]) for e in stored] == [
        ("Home > Lamps", "-9000,5"),
        ("Food > Bread", "-9001,5"),
    ]
    for format in "csv", "jsonl", "xlsx":
        export = server.http.get("/models/shelves/examples", params={"format": format}).content
        assert (
            server.http.post("/models/shelves/examples", files={"file": ("x", export)}).json()[
                "unchanged"
            ]
            == 402
        )

    server.erase("shelves", 9000).raise_for_status()
    assert not server.examples("shelves", role="correction")
    assert server.retrain("shelves", label_map={"Food > Drinks": "Bar"}).json()["result"][
        "activated"
    ]
    assert server.http.get("/models/shelves").json()["labels"][:2] == ["Bar > Coffee", "Bar > Tea"]

    assert not server.post("shelves", {"text": "sencha", "label": "Food>Drinks>Tea"}).json()[
        "warnings"
    ]
    assert ("sencha", "Bar > Tea", "correction") in server.examples("shelves").values()
    receipt = server.post("shelves", {"text": "cola", "label": "Food > Drinks > Soda"}).json()
    assert "'Food > Drinks' were renamed or dropped" in receipt["warnings"][1]


def test_rows_with_one_text_are_told_apart_by_their_fields(server):
    rows = [(["card", "cash"][n % 2], "ab"[n % 40 > 19 or n % 7 == 0], n % 40) for n in range(200)]
    content = "text,label,n\n" + "".join(f"{text},{label},{n}.50\n" for text, label, n in rows)
    server.upload("payments", content, fields="n", field_weight="1").raise_for_status()
    cell = server.http.get("/models/payments/confusion?label=a&guess=a").json()["examples"]
    assert cell
    assert all(float(each["fields"]["n"]) < 20 for each in cell)
    doubts = server.http.post("/models/payments/uncertain", files={"file": ("x.csv", content)})
    assert len(doubts.json()["texts"]) == 40
    fix = {"text": "card", "label": "b", "fields": {"n": 2.5}}
    assert server.post("payments", fix).json()["replaced"] == 1
