"""The cache of compiled kernels, which leans on Numba's private methods."""

import runpy

import numba
import pytest
from numba.core.caching import FunctionCache

SOURCE = """
from textcat.runtime.kernels import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Defines and calls a kernel as a new process would, and says whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def run():
        double = runpy.run_path(str(tmp_path / "doubling.py"), run_name=__name__)["double"]
        assert double(21) == 42
        return not double._dispatcher.stats.cache_hits

    return run


def test_a_kernel_is_compiled_once_and_again_to_check_bounds(compiles, monkeypatch):
    assert [compiles(), compiles()] == [True, False]
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert compiles()


def test_loading_goes_the_quick_way(compiles, monkeypatch):
    compiles()
    monkeypatch.setattr(FunctionCache, "load_overload", lambda *_: pytest.fail("the slow way"))
    assert not compiles()


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_anew(compiles, tmp_path, files):
    compiles()
    [file] = tmp_path.rglob(files)
    file.write_bytes(file.read_bytes()[:-20])
    assert [compiles(), compiles()] == [True, False]
