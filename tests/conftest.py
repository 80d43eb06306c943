import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and files, which is not part of the repository."""
    folder = Path(os.environ.get("TEXTCAT_SHARED", ROOT.parent / "shared"))
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the public corpora: see corpora/README.md")
    return folder
