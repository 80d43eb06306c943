"""Release 0.1.0 as a peer, taken from the repository's history."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

_COMMIT = "5688ac1"


def command(folder: Path) -> list[str]:
    """Unpack the release into `folder`, and return what runs its `textcat` command."""
    archive = subprocess.check_output(
        ["git", "archive", _COMMIT, "textcat", "service"], cwd=Path(__file__).parents[1]
    )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    paths = [str(folder), str(folder / "service")]
    code = f"import sys; sys.path[:0] = {paths}; from textcat.cli.app import run; run()"
    return [sys.executable, "-c", code]
