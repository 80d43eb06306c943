"""Write the files that hold later releases to this one's promises. See docs/stability.md."""

import argparse
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import textcat
from tests.promises import data_folder, model_files, surface
from tests.promises.releases import KEPT, ROOT


def main():
    parser = argparse.ArgumentParser("python -m tests.promises.keep", description=__doc__)
    parser.add_argument("release", help="its version, such as 0.2.0")
    parser.add_argument("--replace", action="store_true", help="only until it is published")
    arguments = parser.parse_args()
    if not re.fullmatch(r"\d+\.\d+\.\d+", arguments.release):
        parser.error("a release is three numbers, such as 0.2.0")
    destination = KEPT / arguments.release
    if destination.exists() and not arguments.replace:
        parser.error(f"{arguments.release} is kept already. If it is unpublished, pass --replace.")

    warnings.simplefilter("ignore", textcat.TextcatWarning)
    with tempfile.TemporaryDirectory() as scratch:
        written = _write(Path(scratch))
        _refuse_local_paths(written, [scratch, ROOT, Path.home() / ".cache"])
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(written, destination)
    print(f"Wrote {destination.relative_to(ROOT)}")


def _write(scratch):
    release, first, second = folders = [scratch / name for name in ("release", "first", "second")]
    for folder in folders:
        folder.mkdir()
    model_files.keep(release / "models")
    data_folder.keep(release / "service", release / "models", first)
    surface.keep(release / "surface.yaml", second)
    return release


def _refuse_local_paths(folder, paths):
    for file in filter(Path.is_file, folder.rglob("*")):
        for path in paths:
            if str(path).encode() in file.read_bytes():
                raise SystemExit(f"{file.relative_to(folder)} names {path}, so nothing is kept.")


if __name__ == "__main__":
    main()
