import pytest

import textcat


@pytest.fixture
def read_file(tmp_path):
    """Save text or bytes under a name that gives no hint of the format, and read it."""

    def read(content, **columns):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return textcat.read(path, **columns)

    return read
