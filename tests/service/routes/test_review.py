"""The routes that find texts for a person to look at."""

import pytest

from tests.service.harness import PATIENCE, problem


def documents(corpus, field="label"):
    rows = zip(corpus.ids or range(len(corpus)), corpus.texts, corpus.labels, strict=True)
    return [{"id": id, "text": text, field: label} for id, text, label in rows]


def cells(server, name):
    confusion = server.http.get(f"/models/{name}").json()["report"]["confusion"]
    for label, guesses in confusion.items():
        for guess, rows in guesses.items():
            query = {"label": label, "guess": guess, "limit": 1000}
            reply = server.http.get(f"/models/{name}/confusion", params=query)
            yield label, guess, rows, reply.json()["examples"]


def test_a_cell_has_the_validation_texts_that_the_model_takes_for_its_guess(
    server, support, unseen, model
):
    server.train("validated", documents(support), validation=documents(unseen))
    guesses = dict(zip(unseen.texts, model.predict(unseen.texts), strict=True))
    for label, guess, rows, examples in cells(server, "validated"):
        found = [(each["label"], guesses[each["text"]]) for each in examples]
        assert found == [(label, guess)] * rows


def test_a_multi_label_cell_has_as_many_texts_as_it_counts(server, tagged):
    server.train("tags", documents(tagged, "labels"))
    for label, _, rows, examples in cells(server, "tags"):
        assert [label in each["label"] for each in examples] == [True] * rows
    query = {"label": "billing", "guess": "billing"}
    everything = server.http.get("/models/tags/confusion", params=query | {"limit": 1000})
    few = server.http.get("/models/tags/confusion", params=query | {"limit": 3})
    few, everything = few.json()["examples"], everything.json()["examples"]
    assert few == everything[:3] != everything
    query = {"label": "none such", "guess": "billing"}
    assert server.http.get("/models/tags/confusion", params=query).json() == {"examples": []}


def test_stored_examples_are_audited_with_their_corrections(server, support):
    numbers = {label: number for number, label in enumerate(sorted(set(support.labels)))}
    server.train("audited", [d | {"label": numbers[d["label"]]} for d in documents(support)])
    wrong = {"id": "late", "text": "track my parcel, the courier is late", "label": "0"}
    server.http.post("/models/audited/examples", json={"documents": [wrong]})
    job = server.http.post("/models/audited/audit", params={"wait": PATIENCE}).json()
    first = job["result"]["suspects"][0]
    assert (first["id"], first["label"], first["suggested_label"]) == (
        "late",
        0,
        numbers["shipping"],
    )


def test_an_imported_model_has_no_examples_to_audit(server, small_file):
    server.put_model("bare", small_file("billing"))
    assert "no stored examples" in problem(server.http.post("/models/bare/audit"), 409)


@pytest.mark.usefixtures("support_job")
def test_the_least_certain_texts_come_once_each_and_in_order(server, support_model, unseen):
    texts = [text.replace('"', "")[:25].strip() for text in unseen.texts]
    content = "message\n" + "".join(f'"{text}"\n' for text in [*texts, "", *texts] * 30)
    files = {"file": ("new.csv", content)}
    reply = server.http.post("/models/support/uncertain", files=files, data={"limit": 20}).json()
    expected = sorted(set(texts), key=lambda text: support_model.classify(text).confidence)[:20]
    assert [each["text"] for each in reply["texts"]] == expected
    assert [each["row"] for each in reply["texts"]] == [texts.index(text) + 2 for text in expected]
    refused = server.http.post("/models/support/uncertain", files=files, data={"text": "body"})
    assert "body" in problem(refused, 422)
