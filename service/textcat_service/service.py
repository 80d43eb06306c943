"""What one serving process holds, and how a route reaches it."""

from collections.abc import Sequence
from pathlib import Path

from starlette.requests import Request

from textcat_service.catalog import Catalog
from textcat_service.model_cache import ModelCache
from textcat_service.model_files import ModelFiles
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings
from textcat_service.store import Store


class Service:
    """Serves the given files read-only or, with none, the data folder."""

    def __init__(self, settings: Settings, files: Sequence[Path]) -> None:
        self.settings = settings
        self.store = None if files else Store(settings)
        self.catalog: Catalog = self.store.registry if self.store else ModelFiles(files)
        self.models = ModelCache(self.catalog, settings.max_loaded_models)
        self.default_model = settings.default_model or (files[0].stem if len(files) == 1 else None)

    @staticmethod
    def of(request: Request) -> "Service":
        service: Service = request.app.state.service
        return service

    def require_store(self) -> Store:
        if self.store is None:
            raise ServiceError(
                403,
                "This server only serves model files. To train and manage models, "
                "start `textcat serve` without any.",
            )
        return self.store
