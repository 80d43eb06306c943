"""The files that a glob names, and the folder that their outputs go to."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch, fnmatchcase
from pathlib import Path, PurePath, PurePosixPath

from textcat.errors import DataError, OptionError
from textcat.storage.s3 import Place, S3Path, as_place

_WILDCARD = re.compile(r"[*?[]")
_URL = re.compile(r"\w{2,}:[/\\]")  # pathlib drops the second slash
# What Spark and Dask leave beside the parts.
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")


@dataclass(frozen=True)
class Parts:
    """The files to score. Both folders are absolute, since a worker may run in any folder."""

    source: Place
    output: Place
    names: list[str]
    """Each part's path below `source`, which is also its output's path below `output`."""

    @property
    def relative_source(self) -> str:
        """The path from `output` to `source`. It stays the same when both are moved together."""
        if isinstance(self.source, S3Path) or isinstance(self.output, S3Path):
            return str(self.source)
        try:
            return os.path.relpath(self.source, self.output)
        except ValueError:  # they are on different Windows drives
            return str(self.source)


def is_glob(path: str) -> bool:
    return _WILDCARD.search(path) is not None and not os.path.lexists(path)


def find_files(pattern: str) -> tuple[Place, dict[str, int]]:
    """Return the folder before a glob's first wildcard, and the size of each match below it."""
    folder, _, sizes = _find(pattern)
    return folder, sizes


def find_parts(pattern: str, output: str) -> Parts:
    destination = _absolute(_checked(output))
    source, rest, sizes = _find(pattern)
    parts = Parts(_absolute(source), destination, list(sizes))
    if _would_feed(parts, rest) or _would_overwrite(parts):
        raise OptionError(
            f"{output} is among the places that {pattern} names, so outputs and parts would mix. "
            "Choose an output folder elsewhere."
        )
    return parts


def files_in(folder: Place) -> dict[str, int]:
    """Return the size of every file below a folder, by its path from there."""
    if isinstance(folder, Path):
        files = (path for path in folder.rglob("*") if not path.is_dir())
        return {str(path.relative_to(folder)): _size(path) for path in files}
    try:
        return {name: status.st_size for name, status in folder.files().items()}
    except OSError as error:
        raise DataError(f"Cannot list {folder}: {error.strerror}.") from None


def _checked(name: str) -> Place:
    if isinstance(place := as_place(name), Path) and _URL.match(name):
        raise OptionError(
            f"{name.partition(':')[0]}:// addresses cannot be used for parts or their output. "
            "Use s3://, or mount the storage as a folder and give its path."
        )
    return place


def _find(pattern: str) -> tuple[Place, PurePath, dict[str, int]]:
    folder: Place
    rest: PurePath
    if isinstance(place := _checked(pattern), S3Path):
        steps = place.key.split("/")
        wild = next((at for at, s in enumerate(steps) if _WILDCARD.search(s)), len(steps) - 1)
        folder, rest = S3Path(place.bucket, "/".join(steps[:wild])), PurePosixPath(*steps[wild:])
        found = files_in(folder)
        sizes = {name: found[name] for name in found if _is_match(name.split("/"), rest.parts)}
    else:
        folder, rest = _split(place)
        if not is_glob(str(folder / rest)) and (folder / rest).is_dir():
            example = Path(pattern, "*.parquet")
            raise OptionError(
                f"{pattern} is a folder. Name its parts with a glob, as in '{example}'."
            )
        names = [str(rest)] if (folder / rest).is_file() else _matches(folder, rest)
        sizes = {name: _size(folder / name) for name in names}
    sizes = {name: sizes[name] for name in sorted(sizes) if PurePath(name).name not in _MARKERS}
    if not sizes:
        raise DataError(f"No file matches {pattern}. Check the path.")
    return folder, rest, sizes


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0  # Reading a broken link will say so.


def _absolute(place: Place) -> Place:
    return place.resolve() if isinstance(place, Path) else place


def _split(pattern: Path) -> tuple[Path, Path]:
    """The folder before the first wildcard, and the rest."""
    folder = Path()
    for step in pattern.parts[:-1]:
        if _WILDCARD.search(step) and not (folder / step).is_dir():
            break
        folder /= step
    rest = pattern.relative_to(folder)
    if ".." in rest.parent.parts:
        raise OptionError(f"{pattern} has .. after a wildcard. Name the parts without it.")
    return folder, rest


def _matches(folder: Path, pattern: Path) -> list[str]:
    # Path.glob would take hidden files too, such as those still being written.
    names = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    return [name for name in names if not (folder / name).is_dir()]


def _is_match(steps: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether an object's path matches, by the rules that `glob` has for files."""
    if not (steps and pattern):
        return not (steps or pattern)
    is_visible = not steps[0].startswith(".") or pattern[0].startswith(".")
    if pattern[0] == "**":
        goes_deeper = is_visible and (
            _is_match(steps[1:], pattern) or len(steps) == len(pattern) == 1
        )
        return goes_deeper or _is_match(steps, pattern[1:])
    return is_visible and fnmatchcase(steps[0], pattern[0]) and _is_match(steps[1:], pattern[1:])


def _would_overwrite(parts: Parts) -> bool:
    """Whether a part lies where outputs go, also by way of a link."""
    inputs = {_absolute(parts.source / name) for name in parts.names}
    return any(_as_pure(path).is_relative_to(_as_pure(parts.output)) for path in inputs) or any(
        _absolute(parts.output / name) in inputs for name in parts.names
    )


def _would_feed(parts: Parts, pattern: PurePath) -> bool:
    """Whether the glob reaches into the output folder, even if that is yet to be made."""
    source, output = _as_pure(parts.source), _as_pure(parts.output)
    if source not in output.parents:
        return False
    first, *deeper = pattern.parts
    way_in = output.relative_to(source).parts[0]
    return (first == "**" or bool(deeper)) and fnmatch(way_in, first)


def _as_pure(place: Place) -> PurePath:
    return PurePath(str(place))
