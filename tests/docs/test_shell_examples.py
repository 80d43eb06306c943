"""The manual's shell examples run, each page's in one shell and against its own server."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from tests.docs.needs import staged
from tests.docs.pages import examples
from tests.service.harness import PATIENCE, environment

PRELUDE = Path(__file__).with_name("prelude.sh").read_text("utf-8")
PROGRAMS = "bash", "curl", "jq", "openssl"

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not all(map(shutil.which, PROGRAMS)),
    reason=f"needs a POSIX system with {', '.join(PROGRAMS)}",
)


@pytest.mark.parametrize("example", examples("sh"), ids=str)
def test_an_example_runs_and_prints_what_it_shows(example, request):
    with staged(example.needs, request) as stage:
        status, output = run(example.sources(stage.ports), stage)
    assert status == 0, output


@pytest.mark.parametrize("mistake", ["false | cat", "echo 12  # => 1"])
def test_a_mistake_stops_the_example(mistake, request):
    with staged((), request) as stage:
        status, output = run([f"echo first\n{mistake}\necho last"], stage)
    assert status != 0
    assert "first" in output
    assert "last" not in output


def run(sources, stage):
    """The exit status and the output. A command followed by `# => words` must print them."""
    script = "\n".join([PRELUDE, *map(_checked, sources), "stop $server $helpers"])
    variables = environment({"port": stage.ports[8000], **stage.settings})
    variables["PATH"] = sysconfig.get_path("scripts") + os.pathsep + variables["PATH"]
    log = stage.folder / "example.log"
    with log.open("ab") as output:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=stage.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        return shell.wait(2 * PATIENCE), log.read_text("utf-8")
    finally:
        with suppress(ProcessLookupError):  # Only a failure leaves servers behind.
            os.killpg(shell.pid, signal.SIGKILL)


def _checked(source):
    # The prelude puts servers in the background itself, so that it can wait for them.
    source = re.sub(r" &(?= *(#.*)?$)", "", source, flags=re.MULTILINE)
    return re.sub(r" # => (.*)", lambda shown: f" | shows {shlex.quote(shown[1])}", source)
