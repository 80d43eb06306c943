"""python -m benchmarks [TABLE ...] [--corpus NAME ...] [--no-peers]"""

import argparse
import warnings

from benchmarks import accuracy, trust


def main() -> None:
    tables = {
        "accuracy": lambda: accuracy.defaults(arguments.corpus, arguments.peers),
        "trust": lambda: trust.trust(arguments.peers),
        "methods": lambda: accuracy.methods(arguments.peers),
        "auto": lambda: accuracy.auto(arguments.corpus),
    }
    parser = argparse.ArgumentParser(description="Measure textcat beside its peers.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of: {', '.join(tables)}")
    parser.add_argument("--corpus", nargs="+", default=list(accuracy.TARGETS), metavar="NAME")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no table is called {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    from textcat.cli.warm import warm

    warm()
    for name in arguments.tables or ["accuracy", "trust"]:
        tables[name]()


if __name__ == "__main__":
    main()
