"""Loaded models, so that classifying seldom waits for the database or the disk."""

import asyncio
import logging
import time
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from textcat import Model
from textcat_service.catalog import Catalog, Version
from textcat_service.problems import ServiceError

_FRESH_SECONDS = 1.0

_Key = tuple[str, int | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loaded:
    version: Version
    model: Model
    checked_at: float


class ModelCache:
    """Asks the catalog what a name means at most once a second. Use it from the event loop."""

    def __init__(self, catalog: Catalog, capacity: int) -> None:
        self._catalog = catalog
        self._capacity = capacity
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
        """Load the active models ahead of their first request. A damaged one stops no other."""
        try:
            summaries = await run_in_threadpool(self._catalog.summaries)
            for name in [each.name for each in summaries if each.active][: self._capacity]:
                try:
                    await self.get(name, None)
                except ServiceError as error:
                    _log.warning("%s", error.problem.detail)
        finally:
            self.warm = True

    async def _check(self, key: _Key) -> Loaded:
        started = time.monotonic()
        by_digest = {each.version.digest: each.model for each in self._loaded.values()}
        try:
            version, model = await run_in_threadpool(self._find, key, by_digest)
        finally:
            # Inserting anew keeps the dict in order of use, and a name that is gone stays out.
            self._loaded.pop(key, None)
        loaded = self._loaded[key] = Loaded(version, model, started)
        if len(self._loaded) > self._capacity:
            del self._loaded[next(iter(self._loaded))]
        return loaded

    def _find(self, key: _Key, by_digest: dict[str, Model]) -> tuple[Version, Model]:
        version = self._catalog.find(*key)
        if version.digest in by_digest:
            return version, by_digest[version.digest]
        model = self._catalog.load(version)
        # The first call loads or compiles kernels, which must not happen on the event loop.
        model.classify_many(["warm up", ""])
        return version, model
