"""A model that starts from descriptions and a pool."""

import gzip
import subprocess

import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, SAMPLE, TEXTCAT, Server, environment, problem

pytestmark = pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")

MEANINGS = {"billing": "invoice, charge", "shipping": "parcel, delivery", "refund": None}
SECRET = "my invoice went to Zebulon Quixwick"


def start(server, name, pool, **more):
    reply = server.train(name, [], descriptions=MEANINGS, unlabelled=pool, **more)
    assert reply.json()["status"] == "succeeded", reply.text
    return reply.json()


def suggest(server, name, **asked):
    return server.http.post(f"/models/{name}/suggest", json=asked).json()["texts"]


def pool_of(server, name):
    return server.http.get(f"/models/{name}/unlabelled", params={"limit": 1000}).json()


def test_the_rounds_give_what_python_gives(roomy, support):
    truth, names = dict(zip(support.texts, support.labels, strict=True)), sorted({*support.labels})
    job = roomy.train("rounds", [], descriptions=names, unlabelled=support.texts).json()
    assert job["result"]["report"] is None
    assert "no accuracy to report" in job["warnings"][0]
    assert roomy.examples("rounds") == {}

    model = textcat.train(descriptions=names, unlabelled=support.texts)
    hard = suggest(roomy, "rounds", n=30)
    assert [each["row"] for each in hard] == textcat.suggest(support, 30, model=model)
    assert hard[0]["prediction"] == model.classify(hard[0]["text"], top_k=5).to_dict()

    def post(texts, role):
        documents = [{"id": t["id"], "text": t["text"], "label": truth[t["text"]]} for t in texts]
        roomy.http.post("/models/rounds/examples", json={"documents": documents, "role": role})
        return [t["text"] for t in texts], [truth[t["text"]] for t in texts]

    corrections = post(hard, "correction")
    result = roomy.retrain("rounds").json()["result"]
    assert (result["report"], result["activated"]) == (None, True)
    fair = post(suggest(roomy, "rounds", n=60, random=True), "representative")
    result = roomy.retrain("rounds").json()["result"]
    model = textcat.train(*fair, corrections=corrections, descriptions=names, unlabelled=support)
    assert (result["report"], result["activated"]) == (model.report.to_dict(), True)
    assert len(roomy.examples("rounds")) == 90

    [skipped] = suggest(roomy, "rounds", n=1)
    rest = suggest(roomy, "rounds", n=1000, exclude=[skipped["id"]])
    assert {t["text"] for t in rest} == {*truth} - {*fair[0], *corrections[0], skipped["text"]}
    topics = roomy.http.post("/models/rounds/discover", json={"n": 5}).json()["topics"]
    assert topics == textcat.discover(support, 5, model=model).to_dict()["topics"]
    uncertain = roomy.http.post("/models/rounds/uncertain", files={"file": SAMPLE.read_bytes()})
    assert len(uncertain.json()["texts"]) == 100


def test_files_start_a_model_and_its_descriptions_follow_its_labels(roomy):
    files = {
        "descriptions": ("labels.txt", b"billing: invoice\nshipping\nlost_card"),
        "unlabelled": ("pool.csv", b"id,message\nT1,wrong invoice here\nT2,shipping is slow\n"),
    }
    reply = roomy.http.post(f"/train?wait={PATIENCE}", data={"name": "form"}, files=files)
    assert reply.json()["version"] == 1
    assert [text["id"] for text in pool_of(roomy, "form")["texts"]] == ["T1", "T2"]

    def described():
        return roomy.http.get("/models/form").json()["descriptions"]

    roomy.retrain("form", label_map={"shipping": "S", "lost_card": None})
    assert described() == {"billing": "invoice", "S": "shipping"}
    assert roomy.classify(model="form", text="shipping").json()["predictions"][0]["label"] == "S"
    roomy.activate("form", 1)
    assert list(described()) == ["billing", "shipping", "lost_card"]
    roomy.retrain("form", descriptions=["tea", "jam"], unlabelled=[])
    assert (described(), pool_of(roomy, "form")["total"]) == ({"tea": None, "jam": None}, 0)
    assert "no unlabelled texts" in problem(roomy.http.post("/models/form/suggest"), 409)


def test_a_file_needs_no_model_and_leaves_nothing(roomy):
    before, texts = roomy.stored_files(), textcat.read(SAMPLE).texts
    files = {"file": ("pool.csv", SAMPLE.read_bytes())}
    topics = roomy.http.post("/discover", files=files, data={"n": 4}).json()["topics"]
    assert [each["terms"] for each in topics] == [t.terms for t in textcat.discover(texts, 4)]
    files["exclude"] = ("done.txt", "\n".join(texts[:700]).encode())
    found = roomy.http.post("/suggest", files=files).json()["texts"]
    assert sorted(each["row"] for each in found) == list(range(702, 722))
    assert roomy.stored_files() <= before
    refused = roomy.http.post("/suggest", files=files, data={"encoder": "/etc"})
    assert "this server offers none" in problem(refused, 422)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "no labelled texts"),
        ({"descriptions": ["one"]}, "Two labels are needed"),
        ({"descriptions": MEANINGS, "unlabelled": [7]}, "unlabelled"),
    ],
)
def test_bad_requests_make_no_job(roomy, body, message):
    assert message in problem(roomy.http.post("/train", json={"name": "bad", **body}), 422)


def test_a_small_upload_may_unpack_to_a_large_pool(roomy):
    files = {"file": ("pool.csv.gz", gzip.compress(b"text\n" + b"a late parcel again\n" * 150_000))}
    assert len(roomy.http.post("/suggest", files=files).json()["texts"]) == 1


def test_suggested_rows_cannot_be_sent_as_a_measure(roomy):
    sheet = b"pool_row,text,label,drawn\n2,late box,shipping,suggested\n3,big fee,billing,random\n"
    assert "too hard to measure on" in problem(roomy.upload("sheet", sheet), 422)
    start(roomy, "sheet", ["late parcel"])
    route, files = "/models/sheet/examples", {"file": ("round.csv", sheet)}
    roomy.http.post(route, files=files)
    assert [role for *_, role in roomy.examples("sheet").values()] == [
        "correction",
        "representative",
    ]


def test_a_pool_costs_no_example(roomy):
    roomy.train("ids", [each | {"id": n} for n, each in enumerate(DOCUMENTS)])
    start(roomy, "ids", [{"id": 0, "text": "late box"}, {"id": "own", "text": "big fee"}])
    assert len(roomy.examples("ids")) == len(DOCUMENTS)
    ids = {each["text"]: each["id"] for each in suggest(roomy, "ids")}
    assert (ids["big fee"], ids["late box"][:5]) == ("own", "text-")
    assert [each["id"] for each in suggest(roomy, "ids", exclude=[ids["late box"]])] == ["own"]


def test_a_pools_id_erases_the_example_whatever_its_fields(roomy):
    documents = [each | {"fields": {"n": 1}} for each in DOCUMENTS]
    documents.append({"text": SECRET, "label": "billing", "fields": {"n": 2}})
    roomy.train("fields", documents, unlabelled=[{"id": "T1", "text": SECRET}])
    assert roomy.erase("fields", "T1").status_code == 204
    assert roomy.places_with(SECRET) == []


@pytest.mark.parametrize("is_labelled", [False, True])
def test_erasing_reaches_the_pool(tmp_path, is_labelled):
    with Server(tmp_path) as server:
        start(server, "m", ["late parcel", {"id": "T1", "text": SECRET}, f" {SECRET}"])
        if is_labelled:
            server.post("m", {"id": "other", "text": SECRET, "label": "billing"})
        assert server.places_with(SECRET)
        assert server.erase("m", "other" if is_labelled else "T1").status_code == 204
        assert server.places_with(SECRET) == []
        assert [each["text"] for each in suggest(server, "m")] == ["late parcel"]
        assert server.retrain("m").json()["status"] == "succeeded"


def test_embeddings_are_kept_backed_up_and_erased(tmp_path, encoder, support):
    def embeddings(server):
        return {place for place, content in server.contents() if content.startswith(b"\x93NUMPY")}

    with Server(tmp_path, embedded=True, encoders=encoder) as server:
        start(server, "m", support.texts, options={"encoder": encoder})
        [kept] = embeddings(server)
        expected = suggest(server, "m", n=5)
        server.retrain("m")
        assert embeddings(server) == {kept}
        (tmp_path / "copy").mkdir()
        command = [TEXTCAT, "backup", tmp_path / "copy" / "textcat-data"]
        subprocess.run(command, cwd=tmp_path, env=environment({}), check=True)
        server.erase("m", expected[0]["id"])
        assert embeddings(server) == set()
        server.retrain("m")
        assert len(embeddings(server)) == 1
        server.http.delete("/models/m")
        assert embeddings(server) == set()
        assert server.places_with(support.texts[0]) == []
    with Server(tmp_path / "copy", embedded=True, encoders=encoder) as restored:
        assert embeddings(restored) == {kept}
        assert suggest(restored, "m", n=5) == expected
