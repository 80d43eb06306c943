"""Bounds on the bytes that a process's requests hold at once."""

import asyncio
from functools import partial

from starlette.types import Scope

from textcat_service.problems import ServiceError

SMALL = 1 << 16
"""A request of up to this many bytes never waits, and costs no bookkeeping."""

_WAIT_SECONDS = 30
_HELD = "textcat.held"


class Budget:
    """Use it from the event loop."""

    def __init__(self, capacity: int) -> None:
        self._capacity = self._free = capacity
        self._freed = asyncio.Event()

    async def take(self, scope: Scope, size: int) -> None:
        """Wait for room, which the request keeps until its reply is sent. One alone always fits."""
        size = min(size, self._capacity)
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                while self._free < size:
                    await self._freed.wait()
        except TimeoutError:
            raise ServiceError.busy("large requests") from None
        self._free -= size
        scope.setdefault(_HELD, []).append(partial(self._give_back, size))

    def _give_back(self, size: int) -> None:
        self._free += size
        self._freed.set()
        self._freed.clear()


def give_back(scope: Scope) -> None:
    """Free all that a request has taken from any budget."""
    for release in scope.pop(_HELD, ()):
        release()
