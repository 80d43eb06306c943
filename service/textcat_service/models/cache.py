"""Loaded models, so that classifying waits for neither the database nor the store."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from anyio import CapacityLimiter, to_thread

from textcat import Model
from textcat.hosting import Label, expect_much_work
from textcat_service.models.catalog import Catalog, Version, Wanted
from textcat_service.problems import OutageError, ServiceError
from textcat_service.settings import Settings

_REFRESH_SECONDS = 0.5
_RETRY_SECONDS = 1.0
_THREADS = 16

# Times here order events, for which `monotonic` ticks too slowly on Windows.
_now = time.perf_counter

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loaded:
    version: Version
    model: Model
    labels: list[Label]
    has_probabilities: bool
    checked_at: float


class ModelCache:
    """The loaded models, kept up to date in the background. Use it from the event loop.

    A request waits only for a model that is not loaded, or for a change that this process has
    just told a client of. What is loaded answers until the catalog says that it is gone, or its
    successor has loaded.
    """

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._threads = CapacityLimiter(_THREADS)
        self._loaded: OrderedDict[Wanted, Loaded] = OrderedDict()  # in order of use
        self._checks: dict[Wanted, tuple[float, asyncio.Task[Loaded]]] = {}
        self._failed_at: dict[Wanted, float] = {}
        self._changed_at = 0.0
        self._cut_off = False
        self.warm = False

    async def get(self, name: str, version: int | None) -> Loaded:
        key = name, version
        for held in key, (name, None):
            loaded = self._loaded.get(held)
            if (
                loaded
                and version in (None, loaded.version.version)
                and (
                    loaded.checked_at > self._changed_at or self._cut_off or held in self._failed_at
                )
            ):
                self._loaded.move_to_end(held)
                return loaded
        started, check = self._check(key)
        if started < self._changed_at:
            await asyncio.wait([check])
            return await self.get(name, version)
        # Requests share the check, so one that is cancelled must not cancel it.
        return await asyncio.shield(check)

    def expire(self) -> None:
        """Mark all loaded models as stale, so that a client sees a change it was just told of."""
        self._changed_at = _now()
        self._cut_off = False

    async def warm_up(self) -> None:
        """Load the active models that fit, ahead of their first request. It outwaits an outage."""
        while not self.warm:
            try:
                summaries = await asyncio.to_thread(self._catalog.summaries)
                await self._preload([each for each in summaries if each.active])
            except ServiceError as error:
                _log.warning("%s", error.problem.detail)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self.warm = True

    async def follow_catalog(self) -> None:
        """Keep what is loaded up to date, until cancelled."""
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            try:
                await self._refresh()
            except Exception as error:
                if not self._cut_off:
                    detail = ServiceError.of(error).problem.detail
                    _log.warning("The loaded models answer as they are. %s", detail)
                self._cut_off = True
            else:
                self._cut_off = False

    async def _preload(self, versions: Sequence[Version]) -> None:
        chosen: list[Version] = []
        for version in sorted(versions, key=lambda each: each.name != self._settings.default_model):
            if self._have_room_for([*chosen, version]):
                chosen.append(version)
                try:
                    await self.get(version.name, None)
                except OutageError:
                    raise
                except Exception as error:  # A damaged model stops no other.
                    _log.warning("%s", ServiceError.of(error).problem.detail)

    async def _refresh(self) -> None:
        """Compare all loaded models with the catalog in one query, and check those that differ."""
        if not self._loaded:
            return
        started = _now()
        current = await asyncio.to_thread(self._catalog.find_all, list(self._loaded))
        for key, loaded in list(self._loaded.items()):
            if current.get(key) == loaded.version:
                self._loaded[key] = replace(loaded, checked_at=max(started, loaded.checked_at))
                self._failed_at.pop(key, None)
            elif key not in current or started > self._failed_at.get(key, 0) + _RETRY_SECONDS:
                self._check(key)

    def _check(self, key: Wanted) -> tuple[float, asyncio.Task[Loaded]]:
        """Return the start time and task of this key's check, starting one if none is running."""
        if key not in self._checks:
            started = _now()
            check = asyncio.create_task(self._update(key, started))
            # Nobody may be waiting, and asyncio logs an error that was never looked at.
            check.add_done_callback(lambda _: check.cancelled() or check.exception())
            self._checks[key] = started, check
        return self._checks[key]

    async def _update(self, key: Wanted, started: float) -> Loaded:
        by_digest = {each.version.digest: each for each in self._loaded.values()}
        try:
            loaded = await to_thread.run_sync(
                self._find, key, by_digest, started, limiter=self._threads
            )
        except Exception as error:
            if kept := await self._fall_back(key, error):
                return kept
            self._drop(key)
            raise
        finally:
            del self._checks[key]
        self._loaded[key] = loaded
        self._failed_at.pop(key, None)
        while not self._have_room_for([each.version for each in self._loaded.values()]):
            self._drop(next(iter(self._loaded)))
        return loaded

    async def _fall_back(self, key: Wanted, error: Exception) -> Loaded | None:
        """Return the loaded version to keep answering with after `error`, or None.

        It is kept if the failure is the server's own and that version is not deleted.
        """
        loaded = self._loaded.get(key)
        if loaded is None or (problem := ServiceError.of(error).problem).status < 500:
            return None
        name, version = loaded.version.name, loaded.version.version
        if key not in self._failed_at:
            _log.warning("Version %d of %s goes on answering. %s", version, name, problem.detail)
        self._failed_at[key] = _now()
        try:
            await to_thread.run_sync(self._catalog.find, name, version, limiter=self._threads)
        except ServiceError as doubt:
            if doubt.problem.status == 404:
                return None
        return loaded

    def _drop(self, key: Wanted) -> None:
        self._loaded.pop(key, None)
        self._failed_at.pop(key, None)

    def _have_room_for(self, versions: Sequence[Version]) -> bool:
        """Return whether these versions fit in the cache. One always does, however large."""
        size = sum({each.digest: each.size for each in versions}.values())
        return len(versions) == 1 or (
            len(versions) <= self._settings.max_loaded_models
            and size <= self._settings.max_loaded_bytes
        )

    def _find(self, key: Wanted, by_digest: dict[str, Loaded], started: float) -> Loaded:
        version = self._catalog.find(*key)
        if version.digest in by_digest:
            return replace(by_digest[version.digest], version=version, checked_at=started)
        model = self._catalog.load(version)
        if self._settings.max_threads:
            model = model.with_options(threads=self._settings.max_threads)
        # The first calls load the kernels or start to compile them, so keep them off the loop.
        expect_much_work()
        model.classify_many(["warm up", ""])
        has_probabilities = model.classify("warm up").confidence is not None
        _log.info("Loaded version %d of %s", version.version, version.name)
        return Loaded(version, model, model.labels, has_probabilities, started)
