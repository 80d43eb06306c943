"""Running a request's work in the serving process if it is small, or else in a child."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from textcat.hosting import Progress, TooLargeError
from textcat_service.child import run_in_child
from textcat_service.models.examples import ExampleSource, count_examples
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

Result = TypeVar("Result")
# Reading holds the GIL. Beyond this size, that costs other requests more than a process does.
_LARGEST_READ_IN_PROCESS = 2_000_000
_MOST_EXAMPLES_IN_PROCESS = 10_000
# Anything smaller is read at once. Of the rest, few at a time leave the GIL free for other work.
_QUICK_READ = 50_000
_READS_IN_PROCESS = threading.BoundedSemaphore(1)


def read_within_limits(
    read: Callable[[int], Result], files: Sequence[Path], settings: Settings
) -> Result:
    """Call a picklable `read(max_bytes)`: here if the staged files are small, else in a child."""
    size = sum(path.stat().st_size for path in files)
    if size <= (small := min(_LARGEST_READ_IN_PROCESS, settings.max_upload_bytes)):
        # Only unpacking a file shows how large it is.
        with suppress(TooLargeError), _READS_IN_PROCESS if size > _QUICK_READ else nullcontext():
            return read(small)
    return run_in_child(partial(_read_large, read, settings), settings, files[0].parent)


def run_on_examples(
    work: Callable[[ExampleSource], None], source: ExampleSource, settings: Settings, staging: Path
) -> None:
    """Call a picklable `work(source)`: here if the model has few examples, else in a child."""
    with source.database.reading() as connection:
        count = sum(count_examples(connection, source.name).values())
    if count <= _MOST_EXAMPLES_IN_PROCESS:
        return work(source)
    return run_on_files(
        source, lambda copy: partial(_without_progress, work, copy), settings, staging
    )


def run_on_files(
    source: ExampleSource,
    prepare: Callable[[ExampleSource], Callable[[Progress], Result]],
    settings: Settings,
    staging: Path,
) -> Result:
    """Run in a child the work that `prepare` makes of a model's examples."""
    while True:
        digests, work = source.digests(), prepare(source.for_child())
        try:
            return run_in_child(work, settings, staging)
        except ServiceError:
            # The child cannot fetch a file that became current while it waited.
            if source.digests() == digests:
                raise


def _without_progress(
    work: Callable[[ExampleSource], None], source: ExampleSource, _: object
) -> None:
    work(source)


def _read_large(read: Callable[[int], Result], settings: Settings, _progress: object) -> Result:
    try:
        return read(settings.max_upload_bytes)
    except TooLargeError:
        raise ServiceError.over_limit(
            413, "The upload has too many bytes once decompressed", settings, "max_upload_bytes"
        ) from None
