"""Turn the exports of annotation tools into tables whose labels are in a column of their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textcat.readers import names
from textcat.readers.table import Notes, Row, Table, cell_text

_Records = list[tuple[int, dict[str, Any]]]
"""Each row's number, and its cells by column."""

_VERDICTS = ("accept", "reject", "ignore")
_CLASSES = ("choices", "taxonomy", "rating")


@dataclass(frozen=True)
class Export:
    table: Table
    rows: list[Row]
    label: list[str]
    """The column of labels, or nothing if the tool has several."""


def read_export(table: Table, rows: Sequence[Row], asked: Sequence[str]) -> Export | None:
    """Return the rows as their tool means them, or None if no tool that is known here wrote them.

    It is also None if the label that was `asked` for is among the tool's own records.
    """
    for columns, convert in _TOOLS:
        if table.delimiter or not columns.issubset(table.columns):
            continue
        notes = table.notes.copy()
        given = [(row.number, dict(zip(table.columns, row.cells, strict=True))) for row in rows]
        records, label = convert(given, notes)
        kept = list(dict.fromkeys(key for _, record in records for key in record))
        roots = {names.name_key(name.partition(".")[0]) for name in asked}
        if records and roots <= set(map(names.name_key, kept)):
            converted = [Row(number, [*map(record.get, kept)]) for number, record in records]
            return Export(replace(table, columns=kept, notes=notes), converted, label)
    return None


def _label_studio(tasks: _Records, notes: Notes) -> tuple[_Records, list[str]]:
    """Give each task a column for each question, with the answer that most annotations have."""
    records: _Records = []
    questions: dict[str, Any] = {}
    for number, task in tasks:
        if not isinstance(task["data"], dict):
            return [], []
        done = [each for each in _objects(task["annotations"]) if not each.get("was_cancelled")]
        done = [each for each in done if each.get("ground_truth")] or done
        answers = [found for each in reversed(done) if (found := _answers(each))]
        votes = Counter(map(str, answers))
        if len(votes) > 1:
            notes.count(
                "Took the commonest or latest annotation where they differ in {rows}", number
            )
        answer = max(answers, key=lambda each: votes[str(each)], default={})
        questions |= answer
        records.append((number, {key: task[key] for key in ("id", "data") if key in task} | answer))
    if not questions:
        if any(map(names.as_text, tasks[0][1])):
            return [], []
        notes.add("No annotation in this Label Studio export is a choice, a taxonomy or a rating.")
    return records, list(questions) if len(questions) == 1 else []


def _answers(annotation: dict[str, Any]) -> dict[str, Any]:
    """Return the answers about the whole text, by the name of each question."""
    answers = {}
    for result in _objects(annotation.get("result")):
        value, kind = result.get("value"), result.get("type")
        if kind in _CLASSES and isinstance(value, dict) and "start" not in value:
            answers[cell_text(result.get("from_name")) or "label"] = _chosen(value.get(kind))
    return answers


def _prodigy(tasks: _Records, notes: Notes) -> tuple[_Records, list[str]]:
    """Keep what was accepted. Where all tasks ask about one label, a rejection is an answer too."""
    if not all(task["answer"] in _VERDICTS for _, task in tasks):
        return [], []
    asked = {cell_text(task.get("label")) for _, task in tasks} - {""}
    is_yes_or_no = len(asked) == 1 and not any(task.get("accept") for _, task in tasks)
    by_text: dict[object, tuple[int, dict[str, Any]]] = {}
    for number, task in tasks:
        verdict, labels = task.pop("answer"), task.pop("accept", None)
        labels = task.get("label") if labels is None else labels
        if verdict == "ignore":
            notes.count("Skipped {rows} that the annotator ignored", number)
        elif verdict == "reject" and not is_yes_or_no:
            notes.count("Skipped {rows} whose label was rejected", number)
        elif is_yes_or_no:
            label = min(asked) if verdict == "accept" else f"not {min(asked)}"
            by_text[number] = number, task | {"label": label}
        elif labels is not None:
            # A text is asked about once for each label.
            first = number, task | {"label": _chosen([])}
            _, record = by_text.setdefault(cell_text(task.get("text")) or number, first)
            record["label"]["choices"] += labels if isinstance(labels, list) else [labels]
    if is_yes_or_no:
        notes.add(f"Read the rejected rows as examples of {f'not {min(asked)}'!r}.")
    return list(by_text.values()), ["label"]


def _doccano(examples: _Records, _notes: Notes) -> tuple[_Records, list[str]]:
    """A label is always in a list, which is empty until the text is annotated."""
    if not all(isinstance(example["label"], list) for _, example in examples):
        return [], []
    for _, example in examples:
        example["label"] = _chosen(example["label"]) if example["label"] else None
    return examples, ["label"]


def _spacy_2(documents: _Records, _notes: Notes) -> tuple[_Records, list[str]]:
    """Each paragraph of a document is an example."""
    records = [
        (number, {"text": paragraph.get("raw"), "cats": paragraph["cats"]})
        for number, document in documents
        for paragraph in _objects(document["paragraphs"])
        if "cats" in paragraph
    ]
    return records, ["cats"]


def _chosen(labels: object) -> dict[str, Any]:
    """Return a cell of labels that makes a corpus multi-label only if some row has several."""
    return {"choices": sorted(labels, key=str) if isinstance(labels, list) else labels}


def _objects(value: object) -> Iterable[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


_TOOLS: list[tuple[set[str], Callable[[_Records, Notes], tuple[_Records, list[str]]]]] = [
    ({"data", "annotations"}, _label_studio),
    ({"answer", "accept"}, _prodigy),
    ({"answer", "label"}, _prodigy),
    ({"Comments", "label"}, _doccano),
    ({"paragraphs"}, _spacy_2),
]
