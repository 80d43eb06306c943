"""What an output folder remembers, so that a rerun does only what is left.

One record says what the folder's outputs were scored with. Each finished part has a receipt of its
own, so workers never write to the same file. All are hidden from tools that read the folder.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Any

from textcat.batch.parts import files_in
from textcat.batch.totals import LabelTotal, Totals
from textcat.errors import OptionError
from textcat.storage.s3 import Place
from textcat.writers.write import output_file

Stamp = list[int] | None

_HIDDEN = ".textcat"


def stamp(path: Place) -> Stamp:
    """Return a file's size and modification time, or None if they cannot be read."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


@dataclass(frozen=True)
class Ledger:
    folder: Place

    @property
    def record(self) -> Place:
        return self.folder / _HIDDEN / "run"

    def open(self, settings: Mapping[str, Any]) -> list[str]:
        """Claim the folder for these settings. Gives the text columns of its outputs, if any."""
        earlier = _read(self.record)
        if not self.outputs():
            self.write_record(settings, [])
            return []
        if earlier is None:
            raise OptionError(
                f"{self.folder} holds files that are not scored parts, and they could be lost. "
                "Choose a new or empty folder."
            )
        if changed := [key for key in settings if settings[key] != earlier.get(key)]:
            raise OptionError(
                f"{self.folder} holds parts that were scored with another {' and '.join(changed)}. "
                "Choose another folder, or delete this one to start again."
            )
        return list(earlier["text columns"])

    def write_record(self, settings: Mapping[str, Any], text_columns: list[str]) -> None:
        _write(self.record, {**settings, "text columns": text_columns})

    def outputs(self) -> set[str]:
        paths = map(PurePath, files_in(self.folder))
        return {str(p) for p in paths if p.parts[0] != _HIDDEN and not p.name.startswith(".")}

    def finished(self, name: str, part: Stamp) -> Totals | None:
        """A part's totals, unless it or its output has changed since it was scored."""
        receipt = _read(self._receipt(name))
        if receipt is None or receipt["stamps"] != [part, stamp(self.folder / name)]:
            return None
        totals = receipt["totals"]
        labels = {label: LabelTotal(**total) for label, total in totals.pop("labels").items()}
        return Totals(labels=labels, **totals)

    def begin(self, name: str) -> Place:
        """Return the path for a part's output. Any old one is removed, in case scoring fails."""
        output = self.folder / name
        _make_folder_of(output)
        output.unlink(missing_ok=True)
        return output

    def finish(self, name: str, part: Stamp, totals: Totals) -> None:
        stamps = [part, stamp(self.folder / name)]
        _write(self._receipt(name), {"stamps": stamps, "totals": asdict(totals)})

    def sweep(self) -> None:
        """Remove what killed processes were writing."""
        if isinstance(self.folder, Path):
            for leftover in self.folder.rglob(".*.????????.partial"):
                leftover.unlink(missing_ok=True)

    def _receipt(self, name: str) -> Place:
        return self.folder / _HIDDEN / "parts" / f"{name}.done"


def _read(path: Place) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _make_folder_of(path: Place) -> None:
    if not isinstance(path, Path):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(
            f"Cannot make the folder {path.parent}: {error.strerror}. Choose another place."
        ) from None


def _write(path: Place, content: Mapping[str, Any]) -> None:
    _make_folder_of(path)
    with output_file(path) as stream:
        stream.write(json.dumps(content).encode())
