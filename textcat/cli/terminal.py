"""Writing to a terminal, with the control characters in users' texts and labels escaped."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textcat.display.render import as_text
from textcat.display.tables import Section, printable


def write_utf8_to_pipes() -> None:
    """Make redirected output UTF-8, where Windows would use its legacy code page.

    A character that cannot be encoded is escaped, and is never an error.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_settled = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="backslashreplace")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def print_json(value: Any) -> None:
    print(json.dumps(value))


def show(*sections: Section) -> None:
    print(as_text(sections))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """A callback that draws a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
