"""What a serving process does beside answering: warming up, flushing its counts, and stopping."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI

from textcat_service.service import Service

_FLUSH_SECONDS = 1.0


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    if threading.current_thread() is threading.main_thread():
        _announce_stop(service, signal.SIGTERM, service.settings.stop_delay_seconds)
        _announce_stop(service, signal.SIGINT, 0)
    # In the background, so that the liveness probe is answered while kernels compile.
    tasks = [asyncio.create_task(work) for work in (service.warm_up(), _flush(service))]
    yield
    for task in tasks:
        task.cancel()
    service.metrics.flush()


async def _flush(service: Service) -> None:
    while True:
        await asyncio.sleep(_FLUSH_SECONDS)
        service.metrics.flush()


def _announce_stop(service: Service, number: signal.Signals, delay: float) -> None:
    """Fail the readiness probe for `delay` seconds before uvicorn's handler closes the port."""
    loop, stop = asyncio.get_running_loop(), signal.getsignal(number)
    if not callable(stop):
        return

    def handle(_number: int, _frame: FrameType | None) -> None:
        service.stopping = True
        loop.call_soon_threadsafe(loop.call_later, delay, stop, number, None)

    signal.signal(number, handle)
