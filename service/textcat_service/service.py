"""What one serving process holds, and how a route reaches it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request

from textcat import OptionError
from textcat_service.budget import Budget
from textcat_service.models.cache import ModelCache
from textcat_service.models.catalog import Catalog
from textcat_service.models.files import ModelFiles
from textcat_service.monitoring.metrics import Metrics
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable
from textcat_service.store import Store

_CLASSIFYING_THREADS = 40
_SLOW_THREADS = 256
_UPLOADS_AT_ONCE = 4  # of the largest size

Result = TypeVar("Result")


class Service:
    """Serves the given files read-only or, with none, the data folder."""

    def __init__(
        self, settings: Settings, files: Sequence[Path], shared: Path | None = None
    ) -> None:
        """Open the store or the files.

        `shared` is a temporary folder common to the server's processes, if it has several.
        """
        self.settings = settings
        self.store = None if files else Store(settings)
        self.catalog: Catalog = (
            self.store.registry
            if self.store
            else ModelFiles(files, settings.encoder_names, mapped=bool(shared))
        )
        self.models = ModelCache(self.catalog, settings)
        self.metrics = Metrics(shared, settings.max_metric_labels)
        # Apart from the common pool, which requests to a hanging database or store can fill.
        self.classifying_threads = CapacityLimiter(_CLASSIFYING_THREADS)
        self._slow_threads = CapacityLimiter(_SLOW_THREADS)
        self._probing_threads = CapacityLimiter(4)
        self.bodies = Budget(settings.max_bytes_in_flight)
        self.replies = Budget(settings.max_bytes_in_flight)
        self.uploads = Budget(_UPLOADS_AT_ONCE * settings.max_upload_bytes)
        self.stopping = False
        self._shared = shared
        self._warming_together = shared is not None
        self.default_model = settings.default_model or (files[0].stem if len(files) == 1 else None)
        if files and self.default_model not in (None, *(file.stem for file in files)):
            raise OptionError(
                f"{variable('default_model')} is {self.default_model!r}, which is not among the "
                "files. Give one's name without its extension."
            )

    @staticmethod
    def of(request: Request) -> "Service":
        service: Service = request.app.state.service
        return service

    async def warm_up(self) -> None:
        await self.models.warm_up()
        if self._shared:
            (self._shared / f"{os.getpid()}.warm").touch()

    async def check_ready(self) -> None:
        """Raise unless the server should be sent requests."""
        if self.stopping:
            raise ServiceError(503, "The server is stopping.")
        if not (self.models.warm and self._all_are_warm()):
            raise ServiceError(503, "The models are still loading.")
        # A shared database's outage would take all replicas out of service, and their models too.
        if self.store and not self.settings.database_url:
            await to_thread.run_sync(self.store.check, limiter=self._probing_threads)

    async def run_slow(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run work that may wait for the write lock or a child process, apart from all reads."""
        if not self._slow_threads.available_tokens:
            raise ServiceError.busy("writes")
        return await to_thread.run_sync(work, *arguments, limiter=self._slow_threads)

    def require_store(self) -> Store:
        if self.store is None:
            raise ServiceError(
                403,
                "This server only serves model files. To train and manage models, "
                "start `textcat serve` without any.",
            )
        return self.store

    def _all_are_warm(self) -> bool:
        """Return whether all the server's processes have loaded their models.

        They share a port, so one's readiness speaks for the others'.
        """
        if self._shared and self._warming_together:
            self._warming_together = len(list(self._shared.glob("*.warm"))) < self.settings.workers
        return not self._warming_together
