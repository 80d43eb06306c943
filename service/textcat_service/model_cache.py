"""Loaded models, so that classifying seldom waits for the database or the disk."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from starlette.concurrency import run_in_threadpool

from textcat import Model
from textcat.corpus import Label
from textcat_service.catalog import Catalog, Version
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

_FRESH_SECONDS = 1.0

_Key = tuple[str, int | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loaded:
    version: Version
    model: Model
    labels: list[Label]
    has_probabilities: bool
    checked_at: float


class ModelCache:
    """Asks the catalog what a name means at most once a second. Use it from the event loop."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._loaded: dict[_Key, Loaded] = {}
        self._checks: dict[_Key, asyncio.Task[Loaded]] = {}
        self._changed_at = 0.0
        self.warm = False

    async def get(self, name: str, version: int | None) -> Loaded:
        key = name, version
        loaded = self._loaded.get(key)
        if loaded and loaded.checked_at > max(time.monotonic() - _FRESH_SECONDS, self._changed_at):
            return loaded
        if key not in self._checks:
            self._checks[key] = check = asyncio.create_task(self._check(key))
            check.add_done_callback(lambda _: self._checks.pop(key, None))
        # Requests share the check, so one that is cancelled must not cancel it.
        return await asyncio.shield(self._checks[key])

    def expire(self) -> None:
        """Check every name anew, so that a client sees the change that it was just told of."""
        self._changed_at = time.monotonic()
        self._checks.clear()

    async def warm_up(self) -> None:
        """Load the active models that fit, ahead of their first request."""
        while not self.warm:
            try:
                summaries = await run_in_threadpool(self._catalog.summaries)
            except ServiceError as error:
                _log.warning("%s", error.problem.detail)
                await asyncio.sleep(_FRESH_SECONDS)
            else:
                await self._preload([each for each in summaries if each.active])
                self.warm = True

    async def _preload(self, versions: Sequence[Version]) -> None:
        chosen: list[Version] = []
        for version in sorted(versions, key=lambda each: each.name != self._settings.default_model):
            if self._fit([*chosen, version]):
                chosen.append(version)
                try:
                    await self.get(version.name, None)
                except Exception as error:  # A damaged model stops no other.
                    _log.warning("%s", ServiceError.of(error).problem.detail)

    async def _check(self, key: _Key) -> Loaded:
        by_digest = {each.version.digest: each for each in self._loaded.values()}
        try:
            loaded = await run_in_threadpool(self._find, key, by_digest, time.monotonic())
        finally:
            # Inserting anew keeps the dict in order of use, and a name that is gone stays out.
            self._loaded.pop(key, None)
        self._loaded[key] = loaded
        while not self._fit([each.version for each in self._loaded.values()]):
            del self._loaded[next(iter(self._loaded))]
        return loaded

    def _fit(self, versions: Sequence[Version]) -> bool:
        """One model always fits, however large."""
        size = sum({each.digest: each.size for each in versions}.values())
        return len(versions) == 1 or (
            len(versions) <= self._settings.max_loaded_models
            and size <= self._settings.max_loaded_bytes
        )

    def _find(self, key: _Key, by_digest: dict[str, Loaded], started: float) -> Loaded:
        version = self._catalog.find(*key)
        if version.digest in by_digest:
            return replace(by_digest[version.digest], version=version, checked_at=started)
        model = self._catalog.load(version)
        if self._settings.max_threads:
            model = model.with_options(threads=self._settings.max_threads)
        # The first calls load or compile kernels, which must not happen on the event loop.
        model.classify_many(["warm up", ""])
        has_probabilities = model.classify("warm up").confidence is not None
        _log.info("Loaded version %d of %s", version.version, version.name)
        return Loaded(version, model, model.labels, has_probabilities, started)
