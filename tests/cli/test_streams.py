"""Standard input and output, whatever the system's encoding and whoever is at the other end."""

import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

import textcat


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    path = tmp_path_factory.mktemp("streams") / "model.textcat"
    textcat.train(["refund", "parcel"], ["счёт", "посылка"]).save(path)
    return [Path(sys.executable).with_name("textcat"), "classify", path]


def test_a_pipe_gets_utf8_in_any_locale_and_may_send_utf16(command):
    legacy = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    legacy.pop("PYTHONIOENCODING", None)
    lines = "refund\r\nparcel\r\n".encode("utf-16")
    result = subprocess.run(command, input=lines, capture_output=True, env=legacy)
    assert result.stdout.decode().split()[::2] == ["счёт", "посылка"]


def test_input_that_ends_inside_a_character_is_refused(command):
    result = subprocess.run(command, input="refund é".encode()[:-1], capture_output=True)
    assert b"Error: Standard input is not UTF-8" in result.stderr


def test_each_line_is_answered_at_once_and_a_reader_may_leave(command):
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(b"refund\n")
        assert process.stdout.readline().startswith("счёт".encode())
        process.stdout.close()
        process.stdin.write(b"parcel\n")
        process.stdin.close()
        assert b"Error" not in process.stderr.read()
