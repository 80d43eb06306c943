import os

import pytest

from textcat.storage.atomic import replacing


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model").write_bytes(b"old")
    return tmp_path / "model"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    def fail_halfway():
        with replacing(path) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_links_and_permissions_survive(path):
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    path = tmp_path / ("語" * 85)
    with replacing(path) as stream:
        stream.write(b"new")
    assert path.read_bytes() == b"new"
