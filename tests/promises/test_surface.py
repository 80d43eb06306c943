"""A program that was written against any release finds all that it uses."""

import copy
import subprocess
import sys
from importlib.metadata import version

import pytest
import yaml

from tests.promises import openapi
from tests.promises.releases import KEPT, RELEASES, ROOT
from tests.promises.surface import breaches, describe, signature

DESCRIPTION = {
    "paths": {
        "/train": {
            "post": {
                "operationId": "train",
                "parameters": [{"in": "query", "name": "wait", "schema": {"type": "number"}}],
                "requestBody": {
                    "content": {"json": {"schema": {"$ref": "#/components/schemas/In"}}}
                },
                "responses": {"201": {}, "202": {}},
            }
        }
    },
    "components": {
        "schemas": {
            "In": {"properties": {"name": {"type": "string", "enum": ["a", "b"]}}},
            "Out": {"properties": {"id": {"type": "string"}}, "required": ["id"]},
        }
    },
}


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    return describe(tmp_path_factory.mktemp("surface"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_nothing_is_gone_or_newly_required(release, offered):
    promised = yaml.safe_load((release / "surface.yaml").read_bytes())
    assert list(breaches(promised, offered)) == []


def test_this_release_is_kept_and_not_overwritten_unasked():
    release = version("textcat-engine")
    assert KEPT / release in RELEASES, f"Run: python -m tests.promises.keep {release}"
    command = [sys.executable, "-m", "tests.promises.keep", release]
    refused = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (refused.returncode, "is kept already" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("later", "found"),
    [
        (lambda text, top=3, new=0, *, other=0: None, []),
        (lambda text="", top=3: None, []),
        (lambda text: None, ["top is gone"]),
        (lambda text, top: None, ["top is newly required"]),
        (lambda text, top=3, *, new: None, ["new is newly required"]),
        (lambda text, *, top=3: None, ["top > position 2 is gone"]),
        (lambda text, new=0, top=3: None, ["top > position 2 is gone"]),
        (lambda text, /, top=3: None, ["text > keyword is gone"]),
    ],
)
def test_which_changes_to_a_function_are_breaches(later, found):
    assert list(breaches(signature(lambda text, top=3: None), signature(later))) == found


@pytest.mark.parametrize(
    ("place", "change", "found"),
    [
        ("name", {"enum": ["a", "b", "c"]}, []),
        ("Out", {"properties": {"id": {"type": "string"}, "n": {}}, "required": ["id", "n"]}, []),
        ("post", {"responses": {"201": {}}}, ["routes > POST /train > 202 is gone"]),
        ("post", {"parameters": []}, ["routes > POST /train > query wait is gone"]),
        ("name", {"enum": ["a"]}, ["schemas > In > name > =b is gone"]),
        ("In", {"required": ["name"]}, ["schemas > In > name is newly required"]),
        ("Out", {"required": []}, ["schemas > Out > id > always is gone"]),
        (
            "id",
            {"anyOf": [{"type": "string"}, {"type": "null"}]},
            ["schemas > Out > id > string is gone"],
        ),
    ],
)
def test_which_changes_to_a_route_are_breaches(place, change, found):
    later = copy.deepcopy(DESCRIPTION)
    schemas = later["components"]["schemas"]
    places = schemas | schemas["In"]["properties"] | schemas["Out"]["properties"]
    (places | later["paths"]["/train"])[place].update(change)
    assert list(breaches(openapi.describe(DESCRIPTION), openapi.describe(later))) == found
