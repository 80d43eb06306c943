"""Random histories of a model, against a reference that follows the manual's rules."""

import random
from dataclasses import dataclass, replace
from itertools import count

import pytest

STEPS = 30
TOPICS = "a", "b", "c", "d", "e"
QUICK = {"method": "rocchio", "calibrate": False}


@dataclass(frozen=True)
class Names:
    """What a version calls each topic, and the topics that each present or former name means."""

    of_topic: dict
    meaning: dict

    def label(self, topics):
        names = {self.of_topic[topic] for topic in topics}
        return names.pop() if len(names) == 1 else None

    def mapped(self, label_map):
        meaning = dict(self.meaning)
        for new in set(label_map.values()) - {None}:
            if new in label_map or new not in self.of_topic.values():
                olds = [old for old in label_map if label_map[old] == new]
                meaning[new] = {topic for old in olds for topic in self.meaning[old]}
        return Names({t: label_map.get(name, name) for t, name in self.of_topic.items()}, meaning)


FIRST_NAMES = Names({topic: topic for topic in TOPICS}, {topic: {topic} for topic in TOPICS})


@dataclass(frozen=True)
class Row:
    text: str
    topics: set
    role: str
    was_posted: bool = False


class History:
    """Each step acts on the server and on the reference."""

    def __init__(self, server, seed):
        self.server, self.name, self.chance = server, f"history-{seed}", random.Random(seed)
        self.new_names = (f"name {number}" for number in count())
        self.texts = [f"text {number} of {self.name}." for number in range(40)]
        self.start()

    def start(self):
        self.rows, self.versions, self.active = {}, {}, FIRST_NAMES
        self.send_upload(TOPICS, activate=True)

    def labels(self, names=None):
        shown = {(names or self.active).label(row.topics) for row in self.rows.values()}
        return sorted(shown - {None})

    def expected(self):
        return {
            id: (row.text, self.active.label(row.topics), row.role) for id, row in self.rows.items()
        }

    def some_id(self):
        return f"id-{self.chance.randrange(40)}"

    def add_version(self, reply, names, activate, labels):
        assert reply.status_code == 201, reply.text
        version = reply.json()["version"]
        made = self.server.http.get(f"/models/{self.name}/versions/{version}").json()
        assert made["labels"] == sorted(labels)
        self.versions[version] = names
        self.active = names if activate else self.active

    def send_upload(self, labels, activate):
        numbers, texts = (
            self.chance.sample(each, 3 * len(labels)) for each in (range(40), self.texts)
        )
        documents = [
            {"id": f"id-{number}", "text": text, "label": label}
            for number, text, label in zip(numbers, texts, [*labels] * 3, strict=True)
        ]
        reply = self.server.train(self.name, documents, activate=activate, options=QUICK)
        self.rows = {
            id: replace(row, role="correction")
            for id, row in self.rows.items()
            if row.was_posted and row.text not in texts
        }
        for each in documents:
            topics = self.active.meaning[each["label"]]
            self.rows[each["id"]] = Row(each["text"], topics, "representative")
        self.add_version(reply, self.active, activate, labels)

    def upload(self):
        if len(self.labels()) > 1:
            self.send_upload(self.labels(), activate=self.chance.random() < 0.5)

    def correct(self):
        id, text = self.some_id(), self.chance.choice(self.texts)
        if id in self.rows and self.chance.random() < 0.6:
            text = self.rows[id].text
        name = self.chance.choice(sorted(self.active.meaning))
        topics = self.active.meaning[name]
        self.server.post(self.name, {"id": id, "text": text, "label": name}).raise_for_status()
        twins = {each: row for each, row in self.rows.items() if row.text == text}
        shown = {self.active.label(row.topics) for row in twins.values()}
        if id not in twins or shown != {self.active.label(topics)}:
            self.rows |= {each: replace(row, topics=topics) for each, row in twins.items()}
            self.rows[id] = Row(text, topics, twins[id].role if id in twins else "correction", True)

    def retrain(self, label_map=None):
        names, activate = self.active.mapped(label_map or {}), self.chance.random() < 0.7
        if len(self.labels(names)) > 1:
            reply = self.server.retrain(self.name, label_map=label_map or {}, activate=activate)
            self.add_version(reply, names, activate, self.labels(names))

    def change_labels(self):
        if len(self.labels()) > 1:
            (one, other), new = self.chance.sample(self.labels(), 2), next(self.new_names)
            maps = {
                "rename": {one: new},
                "shift": {one: other, other: new},
                "swap": {one: other, other: one},
                "merge into one of them": {one: other},
                "merge under a new name": {one: new, other: new},
                "retire": {one: None},
            }
            self.retrain(self.chance.choice(list(maps.values())))

    def promote_or_roll_back(self):
        version = self.chance.choice(list(self.versions))
        self.server.activate(self.name, version).raise_for_status()
        self.active = self.versions[version]

    def erase(self):
        id = self.some_id()
        assert self.server.erase(self.name, id).status_code == (204 if id in self.rows else 404)
        if erased := self.rows.get(id):
            self.rows = {each: row for each, row in self.rows.items() if row.text != erased.text}
            assert self.server.places_with(erased.text) == []

    def export_and_post_back(self):
        path, format = f"/models/{self.name}/examples", self.chance.choice(["csv", "jsonl"])
        if self.labels():
            file = self.server.http.get(path, params={"format": format}).content
            receipt = self.server.http.post(path, files={"file": (f"all.{format}", file)}).json()
            assert (receipt["added"], receipt["replaced"]) == (0, 0)

    def delete(self):
        assert self.server.http.delete(f"/models/{self.name}").status_code == 204
        self.start()


WEIGHTS = {
    History.upload: 3,
    History.correct: 12,
    History.retrain: 1,
    History.change_labels: 5,
    History.promote_or_roll_back: 5,
    History.erase: 3,
    History.export_and_post_back: 2,
    History.delete: 0.5,
}


@pytest.mark.parametrize("seed", range(6))
def test_examples_mean_what_the_manual_says_after_any_history(roomy, seed):
    history = History(roomy, seed)
    for step in history.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        step(history)
        assert roomy.examples(history.name) == history.expected(), step.__name__
