import pytest


@pytest.fixture
def small_shards(monkeypatch):
    """Makes a hundred rows many, and cuts them into several bundles, rounds and shards."""
    for name, value in {
        "training.shards.bundles.MANY_ROWS": 100,
        "training.shards.bundles._COUNTED_AT_ONCE": 6000,
        "training.shards.shuffling._MIXED_AT_ONCE": 3,
        "readers.bundles._FIRST_BUNDLE": (101, 10**9),
        "readers.bundles._LATER_BUNDLE": (40, 10**9),
    }.items():
        monkeypatch.setattr(f"textcat.{name}", value)
