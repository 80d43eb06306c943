"""Keeps `make test` to a few minutes. `make test-all` and CI run the slow tests too."""

import pytest

# These train many models, or start many processes that each take a second to import the engine.
SLOW = (
    "tests/batch/test_parts.py",
    "tests/console/",
    "tests/docs/test_shell_examples.py",
    "tests/labelling/test_suggest.py",
    "tests/promises/test_data_folder.py",
    "tests/promises/test_upgrade.py",
    "tests/service/lifecycle/",
    "tests/service/monitoring/",
    "tests/service/routes/test_figures.py",
    "tests/service/routes/test_jobs.py",
    "tests/service/routes/test_lifecycle.py",
    "tests/service/routes/test_shop.py",
    "tests/service/routes/test_versions.py",
    "tests/service/test_conformance.py",
    "tests/service/test_encoders.py",
    "tests/service/test_lifetime.py",
    "tests/service/test_overload.py",
    "tests/service/test_replicas.py",
    "tests/service/test_retries.py",
    "tests/service/test_serve.py",
    "tests/service/transfer/",
    "tests/test_many_labels.py",
    "tests/training/shards/",
    "tests/training/test_without_labels.py",
)
# While one worker compiles the kernels for the first of these, another has work that needs none.
FIRST = "tests/test_methods.py", "tests/readers/", "tests/writers/", "tests/docs/", "tests/service/"


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with --all")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST])
    if config.getoption("all"):
        return
    for item in items:
        if item.nodeid.startswith(SLOW) or item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.skip(reason="slow: run `make test-all`, or pass --all"))
