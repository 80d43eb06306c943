"""Linux's control groups, in which containers and systemd set limits on memory and cores."""

import os
import re
from functools import cache
from pathlib import Path, PurePosixPath

ROOT = Path("/")


def groups(controller: str) -> tuple[Path, ...]:
    """Return the folders of this process's group and then its ancestors, whose limits all bind."""
    return _groups(ROOT, controller)


def numbers(group: Path, *files: str) -> list[int]:
    """Return the numbers in a group's files, or none if one is missing or says "max"."""
    try:
        return [int(word) for name in files for word in (group / name).read_bytes().split()]
    except (OSError, ValueError):
        return []


def counters(group: Path, file: str) -> dict[str, int]:
    """Return the named numbers in a group's file, or none if it is missing."""
    try:
        return {name: int(value) for name, value in map(str.split, _lines(group / file))}
    except (OSError, ValueError):
        return {}


@cache
def _groups(root: Path, controller: str) -> tuple[Path, ...]:
    try:
        entries = [line.split(":", 2) for line in _lines(root / "proc/self/cgroup")]
        paths = {name: path for _, names, path in entries for name in names.split(",")}
        # Version 2 lists no names, and has the controllers that version 1 has not taken.
        is_first = controller in paths
        own = PurePosixPath(paths[controller if is_first else ""])
        for line in _lines(root / "proc/self/mountinfo"):
            place, _, system = line.partition(" - ")
            kind, *_, options = system.split(" ")
            has_controller = kind == "cgroup" and controller in options.split(",")
            if not (has_controller if is_first else kind == "cgroup2"):
                continue
            # A container may have only its own part of the tree mounted.
            top, mount = map(_unescaped, place.split(" ")[3:5])
            if own.is_relative_to(top) and ".." not in (below := own.relative_to(top)).parts:
                return tuple(root / mount.lstrip("/") / each for each in (below, *below.parents))
    except (OSError, ValueError, KeyError):
        pass
    return ()


def _lines(path: Path) -> list[str]:
    return [os.fsdecode(line) for line in path.read_bytes().splitlines()]


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), path)
