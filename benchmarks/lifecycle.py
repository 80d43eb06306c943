"""A served model's second month: corrections, a bad batch, a merge and a kill."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from benchmarks import corpora
from benchmarks.servers import Server, serve
from benchmarks.tables import checked, print_table

Document = dict[str, Any]
Row = tuple[str, str]

_MODEL = "/models/bank"
_UPLOAD, _ROUNDS, _WRONG, _POSTED, _CLIENTS = 4000, 3, 1000, 500, 8

# A label goes to the first queue that has one of its words, and otherwise to "account".
_QUEUES = {
    "top_ups": ("top_up", "topping_up"),
    "transfers": ("transfer", "beneficiary", "receiving_money"),
    "cash": ("cash", "atm"),
    "exchange": ("exchange", "currenc"),
    "payments": ("payment", "refund", "charge", "debit"),
    "identity": ("identity", "verify"),
    "cards": ("card", "pin", "contactless"),
}


@dataclass(frozen=True)
class Standing:
    reported: float
    accuracy: float
    precision: float
    coverage: float


def lifecycle() -> None:
    training, test = _documents("train"), _documents("test")
    random.Random(0).shuffle(training)
    with tempfile.TemporaryDirectory() as data:
        story = _story(data, training[:_UPLOAD], training[_UPLOAD:], test)
        print_table("Life cycle", ["Figure", "Measured"], story)


def _story(
    data: str, upload: list[Document], later: list[Document], test: list[Document]
) -> Iterator[Row]:
    with serve(data=data) as server:
        request = {"name": "bank", "documents": upload, "options": {"target_precision": 0.95}}
        server.ask("/train?wait=300", request)
        standings, posted, promotions = [_standing(server, test)], [], []
        for round in range(_ROUNDS):
            posted.append(_correct(server, later[round::_ROUNDS]))
            promotions.append(_retrain(server)["activated"])
            standings.append(_standing(server, test))
        yield "Corrections in each round", ", ".join(f"{len(each):,}" for each in posted)
        yield "Rounds promoted", f"{sum(promotions)}"
        yield from _progress(standings)
        corrected = {document["id"] for each in posted for document in each}
        spare = [document for document in later if document["id"] not in corrected]
        yield _wrong_batch(server, spare[:_WRONG])
        yield from _merge(server, test)
        job, acknowledged = _post_and_kill(server, spare[_WRONG : _WRONG + _POSTED])
    with serve(data=data) as server:
        kept = len(acknowledged & _correction_ids(server))
        yield "Corrections kept through kill -9", checked(kept, kept == _POSTED)
        server.wait_until(lambda: server.ask(job)["finished_at"])
        ended = server.ask(job)
        resumed = ended["status"] == "succeeded" and ended["interruptions"] == 1
        outcome = f"{ended['status']}, interruptions: {ended['interruptions']}"
        yield "The retraining that was killed", checked(outcome, resumed)


def _progress(standings: Sequence[Standing]) -> Iterator[Row]:
    def course(figure: str) -> str:
        return " → ".join(f"{100 * getattr(each, figure):.1f}" for each in standings)

    yield "Reported accuracy, %", course("reported")
    yield "Test accuracy, %", course("accuracy")
    yield "Test precision, %", course("precision")
    yield "Test coverage, %", course("coverage")


def _wrong_batch(server: Server, documents: list[Document]) -> Row:
    labels, chance = server.ask(_MODEL)["labels"], random.Random(0)
    wrong = [
        each | {"label": chance.choice([label for label in labels if label != each["label"]])}
        for each in documents
    ]
    server.ask(f"{_MODEL}/examples", {"documents": wrong})
    result = _retrain(server)
    server.ask(f"{_MODEL}/examples", {"documents": documents})  # mends them, by id
    old, new = (100 * result["comparison"][f"{age}_accuracy"] for age in ("old", "new"))
    outcome = (
        f"{'promoted' if result['activated'] else 'not promoted'}: {new:.1f} against {old:.1f}"
    )
    return f"{len(wrong):,} wrong labels", checked(outcome, not result["activated"])


def _merge(server: Server, test: list[Document]) -> Iterator[Row]:
    queues = {label: _queue(label) for label in server.ask(_MODEL)["labels"]}
    promoted = _retrain(server, label_map=queues)["activated"]
    count = len(server.ask(_MODEL)["labels"])
    merged = _standing(server, [each | {"label": queues[each["label"]]} for each in test])
    yield "Labels after the merge", checked(count, promoted and count == len(set(queues.values())))
    yield "Test precision after it, %", f"{100 * merged.precision:.1f}"
    yield "Test coverage after it, %", f"{100 * merged.coverage:.1f}"


def _post_and_kill(server: Server, documents: list[Document]) -> tuple[str, set[int]]:
    """Post one at a time while retrainings run, and kill the server in the middle of one."""

    def post(document: Document) -> int:
        return int(server.ask(f"{_MODEL}/examples", {"documents": [document]})["ids"][0])

    def start_retraining() -> str:
        job = f"/jobs/{server.ask(f'{_MODEL}/retrain?wait=0', {})['id']}"
        server.wait_until(lambda: server.ask(job)["status"] != "queued")
        return job

    job = start_retraining()
    with ThreadPoolExecutor(_CLIENTS) as clients:
        posts = [clients.submit(post, document) for document in documents]
        while not all(each.done() for each in posts):
            server.wait_until(lambda: server.ask(job)["finished_at"] or posts[-1].done())  # noqa: B023
            if server.ask(job)["finished_at"]:
                job = start_retraining()
    server.kill()
    return job, {each.result() for each in posts}


def _correct(server: Server, traffic: list[Document]) -> list[Document]:
    """Post the rows that the model abstains on or gets wrong, as a help desk would."""
    reply = server.ask("/classify", {"model": "bank", "texts": [each["text"] for each in traffic]})
    answers = zip(traffic, reply["predictions"], strict=True)
    corrections = [each for each, answer in answers if answer["label"] != each["label"]]
    server.ask(f"{_MODEL}/examples", {"documents": corrections})
    return corrections


def _retrain(server: Server, **fields: object) -> Any:
    return server.ask(f"{_MODEL}/retrain?wait=300", fields)["result"]


def _standing(server: Server, test: list[Document]) -> Standing:
    tested = server.ask(f"{_MODEL}/evaluate", {"documents": test})
    reported = server.ask(_MODEL)["report"]["accuracy"]
    return Standing(reported, tested["accuracy"], tested["precision"], tested["coverage"])


def _correction_ids(server: Server) -> set[int]:
    ids, after = set(), 0
    while after is not None:
        page = server.ask(f"{_MODEL}/examples?role=correction&limit=1000&after={after}")
        ids |= {each["id"] for each in page["examples"]}
        after = page["next"]
    return ids


def _queue(label: str) -> str:
    fits = (name for name, words in _QUEUES.items() if any(w in label.lower() for w in words))
    return next(fits, "account")


def _documents(split: str) -> list[Document]:
    corpus = corpora.load("banking77", split)
    rows = enumerate(zip(corpus.texts, corpus.labels, strict=True))
    return [{"id": id, "text": text, "label": label} for id, (text, label) in rows]
