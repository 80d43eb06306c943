import json
import os
import random
import shutil
from pathlib import Path

import pytest

import textcat
from tests.service import backends
from textcat.runtime.machine_code import expect_much_work

pytest.register_assert_rewrite("tests.batch.originals", "tests.service.harness")

# Otherwise each test's way would depend on those before it. tests/runtime compares the two ways.
expect_much_work(wait=True)

# Left to itself, an S3 client would look for the machine's role, and then for Amazon.
if not backends.ARE_RUNNING:
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ |= {
        "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
    }

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and files, which is not part of the repository."""
    folder = Path(os.environ.get("TEXTCAT_SHARED", ROOT.parent / "shared"))
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the public corpora: see corpora/README.md")
    return folder


@pytest.fixture(scope="session")
def encoder():
    """The hub name of a small encoder, which the first run downloads."""
    pytest.importorskip("tokenizers", reason="needs the encoder extra: run `make dev`")
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        textcat.Vectorizer(encoder=name).fit(["text"])
    except textcat.OptionError as error:
        if "could not be had" not in str(error):
            raise
        pytest.skip(f"needs {name} from the Hugging Face hub")
    return name


@pytest.fixture(scope="session")
def encoder_folder(encoder):
    from textcat.features.encoder.files import EncoderFiles

    return EncoderFiles.find(encoder).folder


@pytest.fixture
def encoder_copy(encoder_folder, tmp_path):
    """Makes a folder of the encoder in which these files have other JSON or, for None, are gone."""

    def make(changes):
        folder = shutil.copytree(encoder_folder, tmp_path / "minilm")
        for name, content in changes.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content))
            if content is None:
                (folder / name).unlink()
        return folder

    yield make
    shutil.rmtree(tmp_path / "minilm", ignore_errors=True)


@pytest.fixture(scope="session")
def few(support):
    """Six texts for each label."""
    return _rows(support, lambda row: support.labels[:row].count(support.labels[row]) < 6)


@pytest.fixture(scope="session")
def support_file():
    """720 support messages, 90 for each of eight labels."""
    return ROOT / "corpora" / "support.csv"


@pytest.fixture(scope="session")
def support(support_file):
    """Three quarters of the sample, to train on."""
    return _rows(textcat.read(support_file), lambda row: row % 4 != 0)


@pytest.fixture(scope="session")
def unseen(support_file):
    """The other quarter."""
    return _rows(textcat.read(support_file), lambda row: row % 4 == 0)


@pytest.fixture(scope="session")
def tagged(support):
    """A multi-label corpus: each text joins one to three messages, and has all their labels."""
    return _joined(support, 300)


@pytest.fixture(scope="session")
def unseen_tagged(unseen):
    return _joined(unseen, 100)


@pytest.fixture(scope="session")
def model(support):
    return textcat.train(support)


@pytest.fixture(scope="session")
def tagger(tagged):
    return textcat.train(tagged)


def _rows(corpus, wanted):
    rows = list(filter(wanted, range(len(corpus))))
    texts, labels = ([column[row] for row in rows] for column in (corpus.texts, corpus.labels))
    return textcat.Corpus(texts, labels, ids=[f"ticket-{row}" for row in rows])


def _joined(corpus, count):
    generator = random.Random(0)
    groups = [generator.sample(range(len(corpus)), 1 + row % 3) for row in range(count)]
    return textcat.Corpus(
        [" ".join(corpus.texts[row] for row in group) for group in groups],
        [sorted({corpus.labels[row] for row in group}) for group in groups],
    )
