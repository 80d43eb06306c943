"""Answering before there is machine code, and with nothing installed but NumPy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import textcat
from textcat.options.methods import METHODS

TEXTS = [
    "Where is my parcel? It's late, late, LATE &amp; lost",
    "refnud pleese, I was chargd twice for C++ course #12",
    "İstanbul'da ﬁyat ẞ é̖ 包裹在哪里 🙂 \ud800",
    "xqzv jkwp",
    "my card number 4 was charged",
    "",
]
FIELDS = {"team": ["billing", None, "shipping", "new", "billing", "billing"], "sum": [3, 0.5] * 3}

ANSWER = """
def answers(path, texts, fields):
    model = textcat.load(path)
    fields = {name: fields[name] for name in model.fields}
    rows = [{name: fields[name][at] for name in fields} for at in range(len(texts))]
    one = [model.classify(text, fields=row, top_k=99) for text, row in zip(texts, rows)]
    many = model.classify_many(texts, fields=fields, explain=True, min_confidence=0.5)
    return {
        "one": [each.to_dict() for each in one],
        "many": [each.to_dict() for each in many],
        "labels": model.predict(texts, fields=fields),
        "probabilities": model.predict_proba(texts, fields=fields).tolist(),
        "terms": [list(term) for term in model.top_terms(model.labels[0])],
        "shown": bool(str(model) and str(many[0])),
    }
"""
ONLY_NUMPY = """
import importlib.machinery, sys

class Only:
    def find_spec(self, name, *_):
        found = importlib.machinery.PathFinder.find_spec(name) if "." not in name else None
        if found and "site-packages" in str(found.origin) and name != "numpy":
            sys.modules[name] = None
            raise ModuleNotFoundError(name=name)

sys.modules.update(numba=None, selectolax=None)
sys.meta_path.insert(0, Only())
"""


def run(code, *arguments, cache=None):
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def assert_same_answers(paths, preamble):
    code = f"{preamble}\nimport json, textcat\n{ANSWER}\n"
    code += f"print(json.dumps([answers(p, {TEXTS!a}, {FIELDS}) for p in sys.argv[1:]]))"
    interpreted, _ = run(code, *paths)
    exec(ANSWER, names := {"textcat": textcat})
    for path, found in zip(paths, interpreted, strict=True):
        assert found == names["answers"](path, TEXTS, FIELDS), path.stem


def saved(folder, name, *arguments, **options):
    textcat.train(*arguments, **options).save(folder / name)
    return folder / name


@pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")
def test_linear_models_give_the_same_bits_with_numpy_alone(support, tagged, tmp_path):
    texts, labels = support.texts, support.labels
    fields = {
        "team": labels,
        "sum": [len(label) + len(text) / 99 for text, label in zip(texts, labels, strict=True)],
    }
    repeated = [f"my card number {n} was charged" for n in range(40)], labels[:40]
    options = [
        {},
        {"max_size": "1MB"},
        {"norm": "none"},
        {"stop_words": "english"},
        {"fields": fields},
    ]
    options += [{"tf": tf} for tf in ("raw", "boolean", "augmented", "max", "bm25")]
    options += [{"costs": {"billing": 9}}, {"method": "logistic"}]
    paths = [saved(tmp_path, f"{at}", texts, labels, **each) for at, each in enumerate(options)]
    paths += [
        saved(tmp_path, "tags", tagged),
        saved(tmp_path, "tree", texts, [f"{len(x) % 2}>{x}" for x in labels], hierarchy=">"),
        saved(tmp_path, "recurring", [*texts, *repeated[0]], [*labels, *repeated[1]]),
    ]
    assert_same_answers(paths, ONLY_NUMPY)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")
def test_every_method_gives_the_same_bits_without_numba(few, support, tmp_path):
    paths = [saved(tmp_path, name, few, method=name) for name in METHODS if name != "auto"]
    paths.append(saved(tmp_path, "frequent terms", support, method="knn"))
    paths.append(saved(tmp_path, "prototypes", support, method="rocchio", prototypes=3))
    assert_same_answers(paths, "import sys; sys.modules['numba'] = None")


@pytest.mark.parametrize(
    ("options", "module"), [({"method": "knn"}, "scipy"), ({"clean": "html"}, "selectolax")]
)
def test_a_model_that_needs_more_says_so_when_it_is_loaded(support, tmp_path, options, module):
    code = f"""{ONLY_NUMPY}
import json, textcat
try:
    textcat.load(sys.argv[1])
except textcat.ModelFileError as error:
    print(json.dumps(str(error)))
"""
    message, _ = run(code, saved(tmp_path, "model", support, **options))
    assert f"needs the module {module}, which is not installed" in message


def test_the_first_answer_needs_no_compiler(model, tmp_path):
    model.save(tmp_path / "model")
    code = """
import json, sys, textcat
label = textcat.load(sys.argv[1]).classify("my parcel is late").label
print(json.dumps([label, sorted({"numba", "scipy", "pydantic"} & sys.modules.keys())]))
"""
    assert run(code, tmp_path / "model", cache=tmp_path / "cache") == (["shipping", []], "")


@pytest.mark.slow
def test_a_busy_process_moves_to_machine_code_by_itself(model, tmp_path):
    model.save(tmp_path / "model")
    code = """
import json, os, pathlib, sys, threading, textcat
model, cache = textcat.load(sys.argv[1]), pathlib.Path(os.environ["NUMBA_CACHE_DIR"])
answers = []
while not any(cache.rglob("*_rank_one*.nbc")) or threading.active_count() > 1:
    answers += [model.classify("my parcel is late").confidence for _ in range(50)]
answers.append(model.classify("my parcel is late").confidence)
print(json.dumps([len(answers), list(set(answers))]))
"""
    (count, distinct), said = run(code, tmp_path / "model", cache=tmp_path / "cache")
    assert (distinct, said) == ([model.classify("my parcel is late").confidence], "")
    assert count > 200


@pytest.mark.slow
def test_an_interrupted_program_does_not_finish_its_compiling(model, tmp_path):
    model.save(tmp_path / "model")
    code = """
import sys, threading, textcat
model = textcat.load(sys.argv[1])
while threading.active_count() == 1:
    model.classify_many(["my parcel is late"] * 100)
raise KeyboardInterrupt
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-c", code, tmp_path / "model"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.stderr.endswith("KeyboardInterrupt\n")
    assert not list(tmp_path.rglob("*score_texts*.nbc"))


@pytest.mark.slow
def test_a_first_training_gives_the_same_file_and_says_why_it_waits(support_file, tmp_path):
    code = (
        "import sys, textcat; textcat.train(textcat.read(sys.argv[1])).save(sys.argv[2]); print(0)"
    )
    said = [run(code, support_file, tmp_path / name, cache=tmp_path / "cache")[1] for name in "ab"]
    assert [each.count("is compiling") for each in said] == [1, 0]
    textcat.train(textcat.read(support_file)).save(tmp_path / "c")
    assert len({Path(tmp_path, name).read_bytes() for name in "abc"}) == 1
