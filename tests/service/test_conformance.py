"""Schemathesis against the whole description: no 5xx, and no reply outside the schema.

For a longer run, set FUZZ_EXAMPLES to the number for each operation, and FUZZ_SEED.
"""

import os
import subprocess
import sys

import pytest

from tests.service.harness import API_KEY, AS_MANAGER, Server

pytest.importorskip("schemathesis", reason="needs Schemathesis: run `make dev`")

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)

# Left to chance, names would seldom be a model's, and every job would be waited for.
CONFIGURATION = """
[parameters]
"path.name" = "fuzzed"
"query.wait" = 0
"""


def test_generated_requests_get_replies_that_the_description_allows(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with Server(tmp_path, api_key=API_KEY, default_model="fuzzed") as server:
        server.http.headers.update(AS_MANAGER)
        assert server.train("fuzzed").status_code == 201
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run"),
            f"http://127.0.0.1:{server.port}/openapi.json",
            f"--header=Authorization: Bearer {API_KEY}",
            f"--checks={','.join(CHECKS)}",
            f"--max-examples={os.environ.get('FUZZ_EXAMPLES', 5)}",
            f"--seed={os.environ.get('FUZZ_SEED', 0)}",
            "--phases=examples,fuzzing",
            "--generation-database=none",
            "--suppress-health-check=all",
            "--no-shrink",
        ]
        # Deleting comes last, so that the other operations find the model.
        for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
            ran = subprocess.run(
                [*command, methods],
                cwd=tmp_path,
                env=os.environ | {"no_proxy": "127.0.0.1", "PYTHONUTF8": "1"},
                capture_output=True,
                encoding="utf-8",
                timeout=3600,
            )
            print(ran.stdout, ran.stderr)
            assert ran.returncode == 0
            assert "generated" in ran.stdout
