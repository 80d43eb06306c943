"""What an example can ask for with `<!-- needs: NAME -->`. It skips where that is not to be had."""

import os
import shutil
import sys
from contextlib import ExitStack, contextmanager

import pytest

from tests.docs.pages import ROOT
from tests.service import backends as real_backends
from tests.service.harness import Server

PORTS = 8000, 8786, 8787


class Stage:
    """Where an example runs: a folder that has `corpora/`, free ports, and what it asked for."""

    def __init__(self, request, stack):
        self.fixture = request.getfixturevalue
        self.stack = stack
        self.folder = self.fixture("tmp_path")
        self.ports = dict(zip(PORTS, real_backends.free_ports(len(PORTS)), strict=True))
        self.settings = {}
        self.python = sys.executable
        shutil.copytree(ROOT / "corpora", self.folder / "corpora")


@contextmanager
def staged(needs, request):
    with ExitStack() as stack:
        stage = Stage(request, stack)
        for need in needs:
            NEEDS[need](stage)
        yield stage


def backends(stage):
    """Both URLs are set, to an empty database and an unused prefix."""
    if not real_backends.ARE_RUNNING:
        pytest.skip(real_backends.ABSENT)
    stage.settings |= real_backends.fresh_settings()


def banking77(stage):
    """The published files, as if they had been downloaded."""
    for split in ("train", "test"):
        published = stage.fixture("shared") / "files" / f"banking77_{split}.csv"
        if not published.exists():
            pytest.skip(f"needs {published.name}: see corpora/README.md")
        shutil.copy(published, stage.folder / f"{split}.csv")


def dask(stage):
    pytest.importorskip("distributed", reason="needs Dask: run `make dev`")


def data_folder(stage):
    """What an embedded server left behind."""
    stage.fixture("model").save(path := stage.folder / "support.textcat")
    with Server(stage.folder, embedded=True) as embedded:
        embedded.put_model("support", path.read_bytes()).raise_for_status()


def encoder(stage):
    stage.fixture("encoder")


def kserve(stage):
    if "KSERVE_PYTHON" not in os.environ:
        pytest.skip("set KSERVE_PYTHON to a Python that has kserve")
    stage.python = os.environ["KSERVE_PYTHON"]


def server(stage):
    """What `make serve` starts."""
    stage.fixture("model").save(stage.folder / "support.textcat")
    stage.ports[8000] = stage.stack.enter_context(Server(stage.folder, "support.textcat")).port


NEEDS = {
    need.__name__: need
    for need in (backends, banking77, dask, data_folder, encoder, kserve, server)
}
