"""The command line. Each command imports the engine only when it runs, so that help is instant."""

import errno
import gc
import os
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from textcat.cli import audit, classify, compare, discover, evaluate, inspect, suggest, train, warm
from textcat.cli.short_help import ShortHelp
from textcat.cli.terminal import warn, write_utf8_to_pipes
from textcat.display.tables import printable
from textcat.errors import TextcatError, TextcatWarning
from textcat.runtime.machine_code import abandon_compiling

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
app.command(cls=ShortHelp)(train.train)
app.command()(classify.classify)
app.command()(evaluate.evaluate)
app.command(cls=ShortHelp)(compare.compare)
app.command(cls=ShortHelp)(audit.audit)
app.command()(suggest.suggest)
app.command()(discover.discover)
app.command()(inspect.inspect)
app.command()(warm.warm)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"textcat {metadata.version('textcat-engine')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Train text classifiers from labelled files, and use them."""


def run() -> None:
    """Run `app`. A user's mistake ends in one message rather than a traceback."""
    write_utf8_to_pipes()
    # Compiling and reading make millions of objects. At the usual 700, collecting takes a tenth.
    gc.set_threshold(100_000)
    warnings.simplefilter("default", TextcatWarning)
    warnings.showwarning = lambda message, *_, **__: warn(str(message))
    try:
        # On Windows, Typer would expand a quoted glob, and any ?, ~ or % in a text.
        app(prog_name="textcat", windows_expand_args=False)
    except TextcatError as error:
        sys.exit(f"Error: {printable(str(error))}")
    except MemoryError:
        sys.exit("Error: Out of memory. Use fewer texts, --ngrams 1 or a lower --max-terms.")
    except OSError as error:
        if not _is_closed_pipe_on_windows(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    finally:
        if getattr(sys.exception(), "code", None):
            abandon_compiling()
        gc.freeze()  # spares the exit a tenth of a second of looking through Numba's objects


def _is_closed_pipe_on_windows(error: OSError) -> bool:
    """Return whether `error` is how Windows reports a closed pipe.

    Typer exits quietly when a reader such as `head` has had enough, but knows only EPIPE.
    """
    is_bare = error.filename is None and getattr(error, "winerror", None) is None
    return os.name == "nt" and error.errno == errno.EINVAL and is_bare and not sys.stdout.isatty()
