"""The files that a glob names, and the folder that their outputs go to."""

import glob
import os
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from textcat.errors import DataError, OptionError

_WILDCARD = re.compile(r"[*?[]")
_URL = re.compile(r"\w{2,}:[/\\]")  # pathlib drops the second slash
# What Spark and Dask leave beside the parts.
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")


@dataclass(frozen=True)
class Parts:
    """The files to score. Both folders are absolute, since a worker may run in any folder."""

    source: Path
    output: Path
    names: list[str]
    """Each part's path below `source`, which is also its output's path below `output`."""

    @property
    def relative_source(self) -> str:
        """The path from `output` to `source`. It stays the same when both are moved together."""
        try:
            return os.path.relpath(self.source, self.output)
        except ValueError:  # they are on different Windows drives
            return str(self.source)


def is_glob(path: str) -> bool:
    return _WILDCARD.search(path) is not None and not os.path.lexists(path)


def find_parts(pattern: str, output: Path) -> Parts:
    for place in (pattern, str(output)):
        if _URL.match(place):
            raise OptionError(
                f"{place.partition(':')[0]}:// addresses cannot be used for parts or their output. "
                "Mount the storage as a folder, and give its path."
            )
    source, rest = _split(Path(pattern).expanduser())
    if not is_glob(str(source / rest)) and (source / rest).is_dir():
        example = Path(pattern, "*.parquet")
        raise OptionError(f"{pattern} is a folder. Name its parts with a glob, as in '{example}'.")
    found = [str(rest)] if (source / rest).is_file() else _matches(source, rest)
    if not found:
        raise DataError(f"No file matches {pattern}. Check the path.")
    parts = Parts(source.resolve(), output.expanduser().resolve(), found)
    if _would_feed(parts, rest) or _would_overwrite(parts):
        raise OptionError(
            f"{output} is among the places that {pattern} names, so outputs and parts would mix. "
            "Choose an output folder elsewhere."
        )
    return parts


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
    return sorted(
        {name for name in names if Path(name).name not in _MARKERS and not (folder / name).is_dir()}
    )


def _would_overwrite(parts: Parts) -> bool:
    """Whether a part lies where outputs go, also by way of a link."""
    inputs = {(parts.source / name).resolve() for name in parts.names}
    return any(path.is_relative_to(parts.output) for path in inputs) or any(
        (parts.output / name).resolve() in inputs for name in parts.names
    )


def _would_feed(parts: Parts, pattern: Path) -> bool:
    """Whether the glob reaches into the output folder, even if that is yet to be made."""
    if parts.source not in parts.output.parents:
        return False
    first, *deeper = pattern.parts
    way_in = parts.output.relative_to(parts.source).parts[0]
    return (first == "**" or bool(deeper)) and fnmatch(way_in, first)
