"""A model file that any release wrote gives the answers that it gave then."""

import ast
import json
from importlib import import_module
from pathlib import Path

import pytest
from safetensors import safe_open

import textcat
from tests.promises.model_files import answers
from tests.promises.releases import KEPT, TOLERANCE, differences, read_json

FILES = sorted(KEPT.glob("*/models/*.textcat"))
ENGINE = Path(textcat.__file__).parent


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_kept_model_answers_as_it_did_and_again_once_saved(path, request, tmp_path):
    kept, tolerance = read_json(path.with_suffix(".json")), TOLERANCE
    if kept["options"]["encoder"]:
        request.getfixturevalue("encoder")
        tolerance *= 10  # rounding builds up through its layers
    model = textcat.load(path)
    model.save(tmp_path / "again")
    for opened in (model, textcat.load(tmp_path / "again")):
        assert list(differences(kept, answers(opened, kept["questions"]), tolerance)) == []


def test_every_kind_in_the_code_is_in_a_kept_file():
    in_code = {kind for path in ENGINE.rglob("*.py") for kind in kinds_in(path)}
    assert in_code > {"kind=pool", "kind=sparse_matrix", "kind=signs", "rule=mixture", "tf=bm25"}
    # A report on test rows is returned, and never stored.
    assert in_code - {"kind=test"} - set().union(*map(traits, FILES)) == set()


def test_a_new_model_has_the_versions_and_arrays_of_a_kept_one(model, tagger, tmp_path):
    kept = set().union(*map(traits, FILES))
    for new in (model, tagger):
        new.save(tmp_path / "new")
        assert traits(tmp_path / "new") - kept == set()


def test_a_changed_answer_is_noticed_and_rounding_or_a_new_field_is_not():
    kept = {"label": 1, "ranking": [{"score": 0.5}]}
    assert list(differences(kept, {"label": 1, "ranking": [{"score": 0.50001, "new": 0}]})) == []
    assert list(differences(kept, {"label": "1", "ranking": [{"score": 0.501}]})) == [
        "/label was 1, and is '1'",
        "/ranking/0/score was 0.5, and is 0.501",
    ]
    assert len(list(differences(kept, {"ranking": []}))) == 2


def kinds_in(path):
    """What a module writes as `Part("kind")`, or accepts by `require_known(name in kinds)`."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Call(
                ast.Name("Part") | ast.Attribute(attr="to_part"), [ast.Constant(kind), *_]
            ):
                yield f"kind={kind}"
            case ast.Call(ast.Name("require_known"), [ast.Compare(left, [ast.In()], [kinds]), _]):
                module = ".".join(path.relative_to(ENGINE.parent).with_suffix("").parts)
                known = eval(ast.unparse(kinds), vars(import_module(module)))
                yield from (f"{setting_read_by(left)}={kind}" for kind in known)


def setting_read_by(node):
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.Call(args=[ast.Constant(name), *_]):
            return name


def traits(path):
    """The kinds, versions, named settings and types of array that a file uses."""
    with safe_open(path, "numpy") as file:
        metadata, names = file.metadata(), file.keys()
        found = {f"{name}:{file.get_slice(name).get_dtype()}" for name in names}
    stages = json.loads(metadata["stages"])
    del stages["model"]["options"]
    found |= {f"{name} version {stage['version']}" for name, stage in stages.items()}
    found |= {
        f"format {metadata['format_version']}",
        f"tokenizer {stages['featurizer']['tokenizer']}",
    }
    return found | set(named_settings(stages))


def named_settings(settings):
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from named_settings(value)
        elif name == "fields" and isinstance(value, list):
            yield from (f"kind={field['kind']}" for field in value)
        elif isinstance(value, str):
            yield f"{name}={value}"
