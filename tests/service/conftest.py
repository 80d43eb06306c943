from functools import cache

import pytest

pytest.register_assert_rewrite("tests.service.harness")

from tests.service.harness import SAMPLE, Server  # noqa: E402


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
    }
    with Server(tmp_path_factory.mktemp("server"), **limits) as running:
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
