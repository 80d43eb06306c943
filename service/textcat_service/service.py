"""What one serving process holds, and how a route reaches it."""

from collections.abc import Sequence
from pathlib import Path

from starlette.requests import Request

from textcat.errors import OptionError
from textcat_service.catalog import Catalog
from textcat_service.metrics import Metrics
from textcat_service.model_cache import ModelCache
from textcat_service.model_files import ModelFiles
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable
from textcat_service.store import Store


class Service:
    """Serves the given files read-only or, with none, the data folder."""

    def __init__(
        self, settings: Settings, files: Sequence[Path], shared: Path | None = None
    ) -> None:
        """`shared` is a temporary folder common to the server's processes, if it has several."""
        self.settings = settings
        self.store = None if files else Store(settings)
        self.catalog: Catalog = self.store.registry if self.store else ModelFiles(files)
        self.models = ModelCache(self.catalog, settings)
        self.metrics = Metrics(shared, settings.max_metric_labels)
        self.stopping = False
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

    def check_ready(self) -> None:
        """Raise unless this process should be sent requests. It waits for the database."""
        if self.stopping:
            raise ServiceError(503, "The server is stopping.")
        if not self.models.warm:
            raise ServiceError(503, "The models are still loading.")
        if self.store:
            self.store.check()

    def require_store(self) -> Store:
        if self.store is None:
            raise ServiceError(
                403,
                "This server only serves model files. To train and manage models, "
                "start `textcat serve` without any.",
            )
        return self.store
