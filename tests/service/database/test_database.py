"""What every kind of database must do alike."""

import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select, update

from tests.service.harness import open_store
from textcat import Corpus
from textcat_service.database.schema import models
from textcat_service.jobs.shapes import JobFilter
from textcat_service.models.examples import StoredExamples
from textcat_service.models.recipe import Recipe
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
    with store.database.writing() as connection:
        stored = StoredExamples(connection, "m")
        for value in values:
            stored.post(value, f"text {value}", value, Recipe())
        for value in values:
            [example] = stored.called(value)
            assert (example.id, example.label) == (value, value)
        assert list(stored.read(after=2**53)) == []


def test_any_name_can_be_asked_for(store):
    for name in ODD:
        for ask in (store.registry.details, store.jobs.get, store.delete_model):
            with pytest.raises(ServiceError, match="There is no"):
                ask(name)
        assert store.jobs.recent(JobFilter.model_construct(model=name)) == []


def test_a_job_with_any_parameters_can_be_restarted(store):
    store.jobs.submit("train", "m", {"retrain": True, "odd": ODD, "far": math.inf}, "input")
    store.jobs.claim()
    with store.database.writing() as connection:
        store.jobs.restart_retraining(connection, "m")
    assert store.jobs.claim().parameters == {"retrain": True, "odd": ODD, "far": math.inf}


def test_names_sort_by_their_bytes(store):
    names = ["B", "a", "a-c", "a_b", "ab"]
    with store.database.writing() as connection:
        connection.execute(insert(models), [{"name": name, "last_version": 0} for name in names])
        assert list(connection.scalars(select(models.c.name).order_by("name"))) == [*names, "m"]


def test_models_with_the_same_examples_keep_them_apart(store):
    with store.database.writing() as connection:
        connection.execute(insert(models).values(name="other", last_version=0))
        ours, theirs = StoredExamples(connection, "m"), StoredExamples(connection, "other")
        theirs.start_over(Corpus(["text"], ["a"], ["row-1"]), math.inf, Recipe())
        assert ours.post("row-1", "text", "b", Recipe()) == ("row-1", "added")
        ours.start_over(Corpus(["new"], ["c"], ["row-2"]), math.inf, Recipe())
        assert [each.label for each in ours.read()] == ["b", "c"]
        ours.erase(["text"])
        assert [(each.id, each.label) for each in theirs.read()] == [("row-1", "a")]


def test_many_examples_are_read_in_order(store):
    with store.database.writing() as connection:
        stored = StoredExamples(connection, "m")
        stored.replace("representative", Corpus(["text"] * 2500, ["a"] * 2500, range(2500)), [])
        assert [each.id for each in stored.read()] == list(range(2500))
        assert [each.id for each in stored.read(after=100, limit=1001)] == list(range(100, 1101))
