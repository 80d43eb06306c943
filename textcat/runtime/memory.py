"""How much memory there is, and refusing work that cannot fit before it is spent."""

import ctypes
import math
import sys

from textcat.errors import DataError
from textcat.runtime import cgroups

_ALWAYS_FITS = 64 << 20

_limit = math.inf, ""


def available_memory() -> int:
    """Bytes that this process can still take, within a container's or a service's limit."""
    import psutil

    machine = psutil.virtual_memory()
    available = int(machine.available)
    for height, group in enumerate(cgroups.groups("memory")):
        limits = cgroups.numbers(group, "memory.max")
        limits += cgroups.numbers(group, "memory.limit_in_bytes")
        # The usage of a large group is slow to add up.
        if height and min(limits, default=math.inf) >= machine.total:
            continue
        usage = cgroups.counters(group, "memory.stat")
        # Version 1 also tells of ancestors that a container cannot see.
        limits.append(usage.get("hierarchical_memory_limit", machine.total))
        available = min(available, min(limits) - _held(usage))
    return max(available, 0)


def _held(usage: dict[str, int]) -> int:
    """Bytes that a group cannot give back, as it can cached files."""
    names = ("total_rss", "total_shmem") if "total_rss" in usage else ("anon", "shmem")
    return sum(usage.get(name, 0) for name in names)


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps what threads have freed, for them alone."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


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
