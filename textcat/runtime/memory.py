"""Refusing work that cannot fit, before the memory is spent."""

import math
from pathlib import Path

from textcat.errors import DataError

_ALWAYS_FITS = 64 << 20

_limit = math.inf, ""


def available_memory() -> int:
    """Bytes that this process can still take, a container's limit included."""
    import psutil

    available = int(psutil.virtual_memory().available)
    group = Path("/sys/fs/cgroup")
    try:
        limit = int((group / "memory.max").read_text("ascii"))
        usage = dict(map(str.split, (group / "memory.stat").read_text("ascii").splitlines()))
        return min(available, limit - int(usage["anon"]))
    except (OSError, ValueError, KeyError):
        return available


def limit_memory(most: float, source: str) -> None:
    """For the rest of this process, also refuse work estimated at over `most` bytes."""
    global _limit
    _limit = most, source


def require_memory(needed: float, work: str, mend: str) -> None:
    most, source = _limit
    if needed > most:
        raise DataError(
            f"{work} needs about {needed:,.0f} bytes of memory. "
            f"The limit is {most:,.0f}, set by {source}. {mend}"
        )
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise DataError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, "
            f"and {available / 1e9:.1f} GB is available. {mend}"
        )
