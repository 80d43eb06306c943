import gzip
import os

import pytest

import textcat
from tests.readers.savers import tarred, zipped

FILES = {"billing/1.txt": "refund me", "shipping/2024/2": "late\nparcel"}
TABLE = "text,label\nrefund me,billing\n"


def make(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def test_subfolders_are_labels_and_paths_are_ids(tmp_path):
    corpus = textcat.read(make(tmp_path, FILES))
    assert (corpus.texts, corpus.labels) == (list(FILES.values()), ["billing", "shipping"])
    assert corpus.ids == list(FILES)


def test_each_file_has_its_own_encoding_and_skipped_ones_are_named(tmp_path):
    files = {
        "a/1": "café".encode("cp1252"),
        "a/2": "naïve".encode("utf-16"),
        "a/3.gz": gzip.compress(b"packed"),
        "b/empty": "",
        "b/scan.pdf": "%PDF-1.7",
        "notes.txt": "to do",
    }
    corpus = textcat.read(make(tmp_path, files))
    assert corpus.texts == ["café", "naïve", "packed"]
    for path in ("a/1", "b/empty", "b/scan.pdf", "notes.txt"):
        assert sum(f"file {path!r}" in warning for warning in corpus.warnings) == 1


def test_a_zip_from_a_mac(read_file):
    files = {f"data/{path}": text for path, text in FILES.items()}
    litter = {"__MACOSX/data/._1.txt": "x", "data/billing/.DS_Store": "x", "README.md": "x"}
    corpus = read_file(zipped({**files, **litter, "data/re\u0301clamation/3": "non"}))
    assert (corpus.labels, corpus.warnings) == (["billing", "r\xe9clamation", "shipping"], [])


@pytest.mark.parametrize(
    ("files", "part"),
    [
        (
            {f"{split}/{path}": t for split in ("train", "test") for path, t in FILES.items()},
            "train",
        ),
        ({"data/train.csv": TABLE, "data/test.csv": "text\nlate\n"}, "train.csv"),
        ({"2023/all.csv": TABLE, "2024/all.csv": TABLE}, "2024"),
    ],
)
def test_splits_and_tables_are_never_taken_for_labels(read_file, files, part):
    with pytest.raises(textcat.DataError, match=f"'{part}.*--sheet"):
        read_file(zipped(files))
    assert read_file(zipped(files), sheet=part).labels[0] == "billing"


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("path", ["../a/x", "/a/x", "a/../../x", "..\\a\\x", "C:\\a\\x"])
def test_an_archives_paths_never_leave_it(read_file, pack, path):
    with pytest.raises(textcat.DataError, match="leads outside it"):
        read_file(pack({**FILES, path: "text"}))


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    folder = make(tmp_path / "data", FILES)
    (tmp_path / "private").write_text("private")
    (folder / "billing" / "link").symlink_to(tmp_path / "private")
    (folder / "loop").symlink_to(folder)
    corpus = textcat.read(folder)
    assert corpus.texts == list(FILES.values())
    assert corpus.warnings == ["Skipped 2 files linking elsewhere: files 'billing/link', 'loop'."]


def test_archives_do_not_nest(read_file):
    with pytest.raises(textcat.DataError, match="inside an archive"):
        read_file(zipped({"inner.zip": zipped(FILES)}))
