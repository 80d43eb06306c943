"""Fuzz the model loader: damage a small model, mend its checksum, and use whatever loads.

NUMBA_BOUNDSCHECK=1 python -m fuzz.models FOLDER -max_total_time=600
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris
import numpy as np

# Numba compiles from bytecode, so the modules that hold kernels must stay as they are.
WATCHED = ["answerer", "decision", "metrics", "model", "outcomes", "report", "stages", "storage"]
with atheris.instrument_imports(include=[f"textcat.{module}" for module in WATCHED]):
    import textcat
    from textcat.options.methods import METHODS
    from textcat.storage import model_file

SAMPLE = Path(__file__).parents[1] / "corpora" / "support.csv"
TEXTS = ["where is my refund? the parcel is late", "", "zzqx İ 😡 passwords", "my card " * 50]
NUMBERS = [0, 1, -1, 2, 3, 7, 255, 2**15, 2**31 - 1, 2**32, 2**63, 10**400, 0.5, -1.0, 0.0, 1e-300]
NUMBERS += [1e-38, 1e9, -1e9, 1e18, 3e38, -3e38, 1e308, -1e308, float("nan")]
VALUES = [*NUMBERS, None, True, False, "", "x", "\ud83d", [], [0], [[]], {}, {"x": 1}]


def small_models(path: Path) -> Iterator[bytes]:
    corpus = textcat.read(SAMPLE)
    texts, labels = [text[:30] for text in corpus.texts[:60]], corpus.labels[:60]
    lists = [sorted({label, labels[row // 2]}) for row, label in enumerate(labels)]
    recipes = [(labels, {"method": method}) for method in METHODS]
    recipes += [(lists, {}), (lists, {"method": "knn"}), (labels, {"max_size": 20_000})]
    recipes += [(labels, {"tf": "bm25", "calibrate": False}), (labels, {"target_precision": 0.5})]
    for targets, options in recipes:
        textcat.train(texts, targets, **options).save(path)
        yield path.read_bytes()


def places(tree: Any) -> Iterator[tuple[Any, Any]]:
    """The container and key of each value in a JSON tree; of a list's, only the first few."""
    for key in list(tree) if isinstance(tree, dict) else range(min(len(tree), 3)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def edit_json(tree: Any, choices: atheris.FuzzedDataProvider) -> None:
    if found := list(places(tree)):
        container, key = choices.PickValueInList(found)
        if choices.ConsumeIntInRange(0, 7) == 0:
            del container[key]
        else:
            others = [parent[name] for parent, name in found]
            value = choices.PickValueInList(VALUES if choices.ConsumeBool() else others)
            container[key] = json.loads(json.dumps(value))


def edit_array(array: np.ndarray, choices: atheris.FuzzedDataProvider) -> None:
    start = choices.ConsumeIntInRange(0, array.size)
    part = array.reshape(-1)[start : start + 1] if choices.ConsumeBool() else array.reshape(-1)
    if choices.ConsumeBool():
        with suppress(OverflowError, ValueError), np.errstate(all="ignore"):
            part[:] = choices.PickValueInList(NUMBERS)
    elif part.size:
        part.view(np.uint8)[choices.ConsumeIntInRange(0, part.nbytes - 1)] ^= choices.ConsumeUInt(1)


def damaged(original: bytes, choices: atheris.FuzzedDataProvider) -> bytes:
    start = 8 + int.from_bytes(original[:8], "little")
    header, data = json.loads(original[8:start]), bytearray(original[start:])
    metadata = header.pop("__metadata__")
    stages = json.loads(metadata["stages"])
    arrays = [model_file._array(memoryview(data), entry) for entry in header.values()]
    for _ in range(choices.ConsumeIntInRange(1, 4)):
        if (target := choices.ConsumeIntInRange(0, 4)) < 2:
            edit_array(choices.PickValueInList(arrays), choices)
        else:
            edit_json(stages if target < 4 else header, choices)
    metadata |= {"checksum": "00000000", "stages": json.dumps(stages)}
    text = json.dumps({"__metadata__": metadata, **header}, separators=(",", ":")).encode()
    content = len(text).to_bytes(8, "little") + text + data
    return content.replace(b"00000000", model_file._checksum([content]), 1)


def use(path: Path) -> None:
    model = textcat.load(path)
    predictions = [*model.classify_many(TEXTS), model.classify(TEXTS[0], explain=True)]
    answers = [prediction.to_dict() for prediction in predictions]
    answers += [model.report and model.report.to_dict(), model.top_terms(model.labels[0])]
    answers += [model.predict(TEXTS), model.decision_function(TEXTS).tolist(), repr(model)]
    json.dumps(answers, allow_nan=False)  # as the service must
    with suppress(textcat.TextcatError):
        textcat.evaluate(model, TEXTS, [model.labels[0]] * len(TEXTS))
    model.with_options(target_precision=0.9).classify(TEXTS[0])


def main() -> None:
    warnings.simplefilter("ignore", textcat.TextcatWarning)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        path, originals = Path(folder, "model.textcat"), []
        for original in small_models(path):
            originals.append(original)
            with suppress(textcat.OptionError):
                use(path)  # Kernels compile here, not against the fuzzer's clock.

        def run(data: bytes) -> None:
            choices = atheris.FuzzedDataProvider(data)
            path.write_bytes(damaged(choices.PickValueInList(originals), choices))
            with suppress(textcat.TextcatError):
                use(path)

        atheris.Setup([*sys.argv, "-len_control=0", "-max_len=64"], run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
