"""python -m benchmarks [TABLE ...] [--write DOCS]; --help has the rest."""

import argparse
import warnings
from functools import partial
from pathlib import Path

from benchmarks import (
    accuracy,
    bulk,
    console,
    encoder,
    growth,
    honesty,
    lifecycle,
    many_labels,
    many_rows,
    methods,
    page,
    serving,
    size,
    speed,
    start,
    trust,
    whole_rows,
    without_labels,
)
from benchmarks.effort import Effort
from benchmarks.faults import large_upload, one_server, replicas
from textcat.cli.warm import warm

SAMPLED_TABLES = (
    "speed",
    "start",
    "http",
    "size",
    "growth",
    "many-labels",
    "many-rows",
    "bulk",
    "upload",
)
TABLES_WITH_PEERS = (
    "accuracy",
    "trust",
    "fields",
    "methods",
    "speed",
    "start",
    "http",
    "size",
    "many-rows",
)


def main() -> None:
    tables = {
        "accuracy": lambda: accuracy.defaults(arguments.corpus, arguments.peers),
        "trust": lambda: trust.trust(arguments.peers),
        "honesty": honesty.honesty,
        "gate": honesty.gate,
        "fields": lambda: whole_rows.fields(arguments.peers),
        "without-labels": without_labels.without_labels,
        "labelling": without_labels.labelling,
        "methods": lambda: methods.methods(arguments.peers),
        "options": methods.options,
        "auto": lambda: accuracy.auto(arguments.corpus),
        "encoder": encoder.accuracies,
        "encoder-cost": encoder.cost,
        "lifecycle": lifecycle.lifecycle,
        "console": lambda: console.console(arguments.screenshots),
        "speed": lambda: speed.speed(effort, arguments.chart),
        "start": lambda: start.start(effort),
        "http": lambda: serving.http(effort),
        "size": lambda: size.size(effort),
        "growth": lambda: growth.growth(effort),
        "many-labels": lambda: many_labels.many_labels(effort, arguments.peers),
        "many-rows": lambda: many_rows.many_rows(effort),
        "bulk": lambda: bulk.bulk(effort),
        "faults": lambda: one_server.faults(arguments.kills),
        "upload": lambda: large_upload.upload(effort),
        "replicas": replicas.replicas,
    }
    parser = argparse.ArgumentParser(description="Measure textcat beside its peers.")
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"of: {', '.join(tables)}")
    add("--corpus", nargs="+", default=list(accuracy.CORPORA), metavar="NAME")
    add("--no-peers", dest="peers", action="store_false", help="for the tables of accuracy")
    add("--sample", type=int, metavar="N", help="only try the code, on N rows of each corpus")
    add("--kills", type=int, default=one_server.KILLS, metavar="N", help="shorten the fault run")
    add("--chart", type=Path, metavar="SVG", help="draw the speed table's ratios")
    add("--screenshots", type=Path, metavar="FOLDER", help="keep a picture of each console step")
    add("--write", type=Path, metavar="DOCS", help="put each table in its place in this folder")
    arguments = parser.parse_args()
    names, effort = arguments.tables or ["accuracy", "trust"], Effort(arguments.sample)
    if arguments.kills < one_server.FEWEST_KILLS:
        parser.error(f"--kills must be {one_server.FEWEST_KILLS} or more")
    for name in names:
        if name not in tables:
            parser.error(f"no table is called {name}")
        if effort.sample and name not in SAMPLED_TABLES:
            parser.error(f"--sample is for {', '.join(SAMPLED_TABLES)}; shorten {name} otherwise")
        if arguments.write and not page.holding(arguments.write, name):
            parser.error(f"no page in {arguments.write} has <!-- table: {name} --> <!-- end -->")

    def show(name: str) -> None:
        tables[name]()
        sampled = f" A trial on {effort.sample:,} rows of each corpus." if effort.sample else ""
        print(f"\n{page.conditions(name in TABLES_WITH_PEERS)}{sampled}")

    warnings.simplefilter("ignore")
    warm()
    for name in names:
        if arguments.write:
            page.write(page.holding(arguments.write, name), name, partial(show, name))
        else:
            show(name)


if __name__ == "__main__":
    main()
