from functools import cache

import pytest

from tests.service.harness import API_KEY, CLASSIFY_KEY, SAMPLE, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that leave it running, with limits that are cheap to reach."""
    limits = {
        "max_text_characters": 100_000,
        "max_classify_texts": 500,
        "max_classify_bytes": "200kB",
        "max_ranked_labels": 2000,
        "max_upload_bytes": "3MB",
        "max_queued_jobs": 1,
        "max_model_labels": 100,
        "max_time_budget": 100,
        "allowed_hosts": "textcat.internal, Console.Example:443",
    }
    with Server(tmp_path_factory.mktemp("server"), **limits) as running:
        yield running


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    """A module's own server, with the default limits."""
    with Server(tmp_path_factory.mktemp("roomy")) as running:
        yield running


@pytest.fixture(scope="session")
def support_job(server):
    """The reply to uploading the sample as the model `support`."""
    reply = server.upload("support", SAMPLE.read_bytes())
    assert reply.status_code == 201, reply.text
    return reply


@pytest.fixture(scope="session")
def support_model():
    import textcat

    return textcat.train(textcat.read(SAMPLE))


@pytest.fixture(scope="session")
def small_file(tmp_path_factory):
    """Makes the bytes of a model file that gives a refund the chosen label."""
    import textcat

    path = tmp_path_factory.mktemp("small") / "model.textcat"

    @cache
    def make(label):
        textcat.train(["refund my fee", "parcel is late"], [label, "shipping"]).save(path)
        return path.read_bytes()

    return make


@pytest.fixture(scope="session")
def model_file(tmp_path_factory, support_model):
    path = tmp_path_factory.mktemp("files") / "help desk.textcat"
    support_model.save(path)
    return path


@pytest.fixture(scope="session")
def keyed(model_file):
    """A file served as in production: two workers, both keys, and a path prefix."""
    settings = {
        "api_key": API_KEY,
        "classify_key": CLASSIFY_KEY,
        "root_path": "/ml/textcat/",
        "log_level": "debug",
        "max_threads": 1,
    }
    with Server(model_file.parent, model_file, "--workers", 2, **settings) as running:
        yield running
