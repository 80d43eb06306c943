import re
from pathlib import Path

from tests.service.harness import problem
from textcat_service.settings import Settings, variable

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))


def test_openapi_defines_every_schema_that_it_names(server):
    reply = server.http.get("/openapi.json")
    named = set(re.findall(r"#/components/schemas/([^\"]+)", reply.text))
    assert named >= {"ClassifyRequest", "Prediction", "TrainRequest", "TrainForm", "Problem", "Job"}
    assert named == reply.json()["components"]["schemas"].keys()


def test_the_manual_has_every_route(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    assert [route for route in routes if f"`{route}`" not in MANUAL] == []


def test_every_setting_has_a_row_in_the_manual_and_every_row_a_setting():
    rows = re.findall(r"^\| `(TEXTCAT_\w+)` \|", MANUAL, re.MULTILINE)
    assert set(rows) == set(map(variable, Settings.model_fields))


def test_a_wrong_path_or_method_is_a_problem_detail(server):
    assert "/docs" in problem(server.http.get("/absent"), 404)
    reply = server.http.get("/classify")
    assert "another HTTP method" in problem(reply, 405)
    assert reply.headers["allow"] == "POST"
    assert "as UTF-8" in problem(server.http.post("/classify", content=b'{"text": "\xf6"}'), 422)
