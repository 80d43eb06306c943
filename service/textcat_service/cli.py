"""The `textcat` command: the engine's commands, joined by the service's."""

from pathlib import Path
from typing import Annotated

import typer

from textcat import OptionError
from textcat.hosting import app, run


@app.command()
def serve(
    models: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[MODEL]...",
            help="Model files to serve read-only, each under its name without the extension.",
        ),
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port to listen on.", show_default="8000")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where models are kept.", show_default="textcat-data"),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="How many processes answer requests.", show_default="1")
    ] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Listen beyond loopback without TEXTCAT_API_KEY.")
    ] = False,
    no_jobs: Annotated[
        bool, typer.Option("--no-jobs", help="Leave all jobs to `textcat worker`.")
    ] = False,
) -> None:
    """Train and classify over HTTP."""
    if models and data:
        raise OptionError("Model files are served without a data folder. Give them or --data.")
    if folder := next(filter(Path.is_dir, models or []), None):
        raise OptionError(f"{folder} is a folder. Name model files, or put --data before it.")
    # The server takes a second to import, which the other commands should not pay.
    from textcat_service import server

    server.serve(
        models or [],
        host=host,
        port=port,
        data=data,
        workers=workers,
        no_auth=no_auth or None,
        no_jobs=no_jobs or None,
    )


@app.command()
def worker(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The data folder.", show_default="textcat-data"),
    ] = None,
) -> None:
    """Run the service's jobs, without answering requests."""
    from textcat_service import server

    server.work(data)


@app.command()
def backup(
    destination: Annotated[Path, typer.Argument(metavar="DESTINATION", help="A new folder.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to copy.", show_default="textcat-data"),
    ] = None,
) -> None:
    """Copy all that the service keeps to a new data folder, even while it is served."""
    from textcat_service.transfer.backup import back_up

    print(back_up(data, destination))


@app.command()
def move(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to move.", show_default="textcat-data"),
    ] = None,
) -> None:
    """Copy a data folder to TEXTCAT_DATABASE_URL and TEXTCAT_STORE_URL, for replicas to serve."""
    from textcat_service.transfer.move import move_folder

    print(move_folder(data))


def main() -> None:
    run()
