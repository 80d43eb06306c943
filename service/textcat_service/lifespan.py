"""What a serving process does beside answering: warming up, keeping up, counting and stopping."""

import asyncio
import logging
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI

from textcat.hosting import abandon_compiling
from textcat_service.child import stop_requests
from textcat_service.problems import ServiceError
from textcat_service.service import Service

_FLUSH_SECONDS = 1.0

_log = logging.getLogger(__name__)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    if threading.current_thread() is threading.main_thread():
        _announce_stop(service, signal.SIGTERM, service.settings.stop_delay_seconds)
        _announce_stop(service, signal.SIGINT, 0)
    # In the background, so that the liveness probe is answered while models load.
    tasks = [
        asyncio.create_task(service.warm_up()),
        asyncio.create_task(service.models.follow_catalog()),
        asyncio.create_task(_flush(service)),
        asyncio.create_task(_keep_recording(service)),
    ]
    yield
    stop_requests()
    abandon_compiling()
    for task in tasks:
        task.cancel()
    service.metrics.flush()
    await _record_traffic(service)


async def _flush(service: Service) -> None:
    while True:
        await asyncio.sleep(_FLUSH_SECONDS)
        service.metrics.flush()


async def _keep_recording(service: Service) -> None:
    """Record traffic every second, apart from `_flush`, which must not wait for the write lock."""
    while True:
        await asyncio.sleep(_FLUSH_SECONDS)
        await _record_traffic(service)


async def _record_traffic(service: Service) -> None:
    if (counts := service.metrics.take_traffic()) and service.store:
        try:
            await asyncio.to_thread(service.store.record_traffic, counts)
        except ServiceError as error:
            _log.warning("Drift will miss some traffic. %s", error.problem.detail)


def _announce_stop(service: Service, number: signal.Signals, delay: float) -> None:
    """Fail the readiness probe for `delay` seconds before uvicorn's handler closes the port."""
    loop, stop = asyncio.get_running_loop(), signal.getsignal(number)
    if not callable(stop):
        return

    def handle(_number: int, _frame: FrameType | None) -> None:
        service.stopping = True
        loop.call_soon_threadsafe(loop.call_later, delay, stop, number, None)

    signal.signal(number, handle)
