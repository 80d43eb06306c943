"""What every kind of database must do alike."""

import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select, update

from tests.service.harness import open_store, submit
from textcat_service.database.schema import models
from textcat_service.datasets.dataset import Extras
from textcat_service.datasets.naming import Naming
from textcat_service.jobs.shapes import JobFilter
from textcat_service.models.posting import post_example
from textcat_service.problems import ServiceError

ODD = ["a\0b", "half \ud83d", "back\\x00", "100%", "é🙂", os.urandom(20_000).hex()]
LAST_VERSION = select(models.c.last_version)


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path) as opened:
        with opened.database.writing() as connection:
            connection.execute(insert(models).values(name="m", last_version=0))
        yield opened


def test_writers_take_turns_and_a_reader_keeps_its_snapshot(store):
    start = threading.Barrier(4)

    def count_to_ten(_):
        start.wait()
        for _ in range(10):
            with store.database.writing() as connection:
                last = connection.scalar(LAST_VERSION)
                connection.execute(update(models).values(last_version=last + 1))

    with store.database.reading() as early, ThreadPoolExecutor(4) as pool:
        assert early.scalar(LAST_VERSION) == 0
        list(pool.map(count_to_ten, range(4)))
        assert early.scalar(LAST_VERSION) == 0
    with store.database.reading() as late:
        assert late.scalar(LAST_VERSION) == 40


def test_any_id_and_label_comes_back_as_it_was(store):
    values = [*ODD, 10**30 + 1]
    with store.examples("m").open(Naming(), writing=True) as stored:
        for value in values:
            post_example(stored, value, f"text {value}", value, Extras(), "correction")
        for value in values:
            [example] = stored.with_id(value)
            assert (example.id, example.label) == (value, value)
        assert list(stored.read(after=2**53)) == []


def test_any_name_can_be_asked_for(store):
    for name in ODD:
        for ask in (store.registry.details, store.jobs.get, store.delete_model):
            with pytest.raises(ServiceError, match="There is no"):
                ask(name)
        assert store.jobs.recent(JobFilter.model_construct(model=name)) == []


def test_a_job_with_any_parameters_can_be_restarted(store):
    submit(store, "train", "m", {"retrain": True, "odd": ODD, "far": math.inf}, "input")
    store.jobs.claim()
    with store.database.writing() as connection:
        store.jobs.restart_retraining(connection, "m")
    assert store.jobs.claim().parameters == {"retrain": True, "odd": ODD, "far": math.inf}


def test_names_sort_by_their_bytes(store):
    names = ["B", "a", "a-c", "a_b", "ab"]
    with store.database.writing() as connection:
        connection.execute(insert(models), [{"name": name, "last_version": 0} for name in names])
        assert list(connection.scalars(select(models.c.name).order_by("name"))) == [*names, "m"]
