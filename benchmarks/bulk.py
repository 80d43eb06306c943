"""A million documents in Parquet parts: in one process, on Dask, and on Dask with a kill."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import textcat
from benchmarks.dask_cluster import DaskCluster, wait_until
from benchmarks.effort import Effort
from benchmarks.synthetic import resampled
from benchmarks.tables import print_table

_DOCUMENTS = 1_000_000
_WORDS = 50
_PARTS = 40
_HEADINGS = "Run", "Parts scored", "Seconds", "Documents a second", "Per worker", "Equal rows"


def bulk(effort: Effort) -> None:
    documents = effort.rows(_DOCUMENTS)
    with TemporaryDirectory() as name:
        folder = Path(name)
        textcat.train(effort.load("20ng", "train")).save(folder / "model.textcat")
        words = _write_parts(folder / "parts", resampled(effort, documents, _WORDS).texts)
        title = f"{documents:,} documents of {words:.0f} words on average, in {_PARTS} parts"
        print_table(title, _HEADINGS, _runs(folder, documents))


def _write_parts(folder: Path, texts: list[str]) -> float:
    """Gives the mean number of words."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder.mkdir()
    for part in range(_PARTS):
        rows = range(part, len(texts), _PARTS)
        table = pa.table({"id": rows, "text": texts[part::_PARTS]})
        pq.write_table(table, folder / f"{part:02}.parquet")
    return sum(len(text.split()) for text in texts) / len(texts)


def _runs(folder: Path, documents: int) -> Iterator[list[object]]:
    def row(title: str, output: str, run: tuple[int, float], workers: int = 0) -> list[object]:
        scored, seconds = run
        rate = f"{documents / seconds:,.0f}" if scored else "-"
        each = f"{documents / seconds / workers:,.0f}" if workers else "-"
        equal = "-" if output == "local" else f"{_equal_rows(folder, output):,}"
        return [title, scored, seconds, rate, each, equal]

    yield row("One process, all cores", "local", _classify(folder, "local"))
    with DaskCluster(folder) as cluster:
        victim, _ = cluster.add_worker(), cluster.add_worker()
        cluster.await_workers(2)
        dask = "--dask", cluster.address

        def kill_midway() -> None:
            output = folder / "killed"
            wait_until(lambda: len(list(output.glob("[0-9]*.parquet"))) >= _PARTS // 2, 3600)
            victim.kill()

        yield row("Two one-thread workers", "dask", _classify(folder, "dask", *dask), workers=2)
        killed = _classify(folder, "killed", *dask, meanwhile=kill_midway)
        yield row("The same, one killed midway", "killed", killed)
        yield row("A rerun of that", "killed", _classify(folder, "killed", *dask))


def _classify(
    folder: Path, output: str, *options: str, meanwhile: Callable[[], None] = lambda: None
) -> tuple[int, float]:
    """How many parts the command scored, and its seconds from start to exit."""
    command = [Path(sys.executable).with_name("textcat"), "classify", "model.textcat", "--json"]
    command += ["--input", "parts/*.parquet", "--output", output, *options]
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            meanwhile()
            totals, errors = process.communicate()
        finally:
            process.kill()
    if process.returncode:
        raise RuntimeError(errors)
    return json.loads(totals)["parts"]["scored"], time.perf_counter() - start


def _equal_rows(folder: Path, output: str) -> int:
    """Raises unless the output has exactly the local run's files and rows."""
    import pyarrow.parquet as pq

    local, other = (sorted((folder / each).glob("*.parquet*")) for each in ("local", output))
    rows = 0
    for expected, found in zip(local, other, strict=True):
        table = pq.read_table(found)
        if not table.equals(pq.read_table(expected)):
            raise AssertionError(f"{found} differs from {expected}")
        rows += len(table)
    return rows
