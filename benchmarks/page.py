"""Put a run's output into a Markdown page, so that no figure is copied by hand."""

import io
import os
import platform
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path


class _Echo(io.StringIO):
    """Keeps what is printed, and still shows it at once."""

    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def holding(folder: Path, name: str) -> Path | None:
    pages = sorted(folder.glob("*.md"))
    return next((page for page in pages if _place(name).search(page.read_text("utf-8"))), None)


def write(page: Path, name: str, table: Callable[[], None]) -> None:
    with redirect_stdout(_Echo()) as output:
        table()
    figures = output.getvalue().strip()
    text = _place(name).sub(lambda _: f"\n{figures}\n\n", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


def conditions(with_peers: bool) -> str:
    cpus = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    machine = f"{os.cpu_count()} cores ({named[1] if named else platform.machine()})"
    software = f"Python {platform.python_version()}"
    if with_peers:
        software += f", scikit-learn {version('scikit-learn')}, fastText {version('fasttext')}"
    return f"Measured on {machine}, {software}."


def _place(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- table: {name} -->\n)(?:(?!<!--).)*(?=<!-- end -->)", re.DOTALL)
