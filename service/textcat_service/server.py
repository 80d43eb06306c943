"""Run the service: uvicorn's processes answer requests, and the first process also runs jobs.

Or run only the jobs, for servers that leave them to others.
"""

import json
import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from textcat_service import logs
from textcat_service.app import create_app
from textcat_service.service import Service
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.worker import Worker

# uvicorn starts each further process from an import path, so arguments travel by environment.
_ARGUMENTS = "_TEXTCAT_SERVE_ARGUMENTS"
_ALIVE_SECONDS = 2

_log = logging.getLogger(__name__)


def serve(files: Sequence[Path], **flags: Any) -> None:
    settings = Settings.load(**flags)
    logs.configure(settings.log_level)
    # Opened here even with several processes, so that a bad file or folder is reported once.
    service = Service(settings, files)
    # Once drained, uvicorn raises the signal again, whose default would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        if service.store:
            stack.enter_context(closing(service.store))
            stack.enter_context(Worker(service.store, runs_jobs=not settings.no_jobs))
        alone = settings.workers == 1
        if not alone:
            shared = stack.enter_context(TemporaryDirectory(prefix="textcat-"))
            # The processes map their models, which overwriting the originals must not disturb.
            (folder := Path(shared, "models")).mkdir()
            copies = [shutil.copy2(file.expanduser(), folder) for file in files]
            arguments = {"files": copies, "flags": flags, "shared": shared}
            os.environ[_ARGUMENTS] = json.dumps(arguments, default=str)
        app = create_app(service) if alone else f"{__name__}:{_create_worker_app.__name__}"
        del service  # A parent that only supervises should not hold the models too.
        uvicorn.run(
            app,
            factory=not alone,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            access_log=False,
            server_header=False,
            log_config=logs.configuration(settings.log_level),
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=settings.drain_seconds,
            forwarded_allow_ips=settings.trusted_proxies,
        )


def work(data: Path | None) -> None:
    # It opens no port, so it needs no key whatever the host.
    settings = Settings.load(data=data, no_auth=True)
    logs.configure(settings.log_level)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    with closing(Store(settings)) as store, Worker(store):
        _log.info("Waiting for jobs")
        while True:
            with suppress(OSError):  # A full disk is for the jobs to report.
                (settings.data / "alive").touch()
            time.sleep(_ALIVE_SECONDS)


def _create_worker_app() -> ASGIApp:
    arguments = json.loads(os.environ[_ARGUMENTS])
    files = [Path(file) for file in arguments["files"]]
    settings = Settings.load(**arguments["flags"])
    logs.configure(settings.log_level)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return create_app(Service(settings, files, Path(arguments["shared"])))


def _stop_with_parent() -> None:
    """Stop this process when its parent dies.

    uvicorn's processes would outlive a killed parent, hold the port, and run no job.
    """
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
