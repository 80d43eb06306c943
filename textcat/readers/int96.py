"""Choose the unit in which to read Parquet's INT96 time stamps, which Spark and Hive write.

They have nanoseconds in any year, and Arrow's 64 bits hold only one or the other: as nanoseconds,
9999-12-31 wraps round to 1816.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pyarrow import types

_MOST_MICROSECONDS = 2**63 // 1000
# Before 1970, old versions of Arrow wrote a negative time of day. Read as microseconds it seems
# 2**64 nanoseconds later, and so leaves this remainder.
_NEGATIVE_TIME = 2**64 % 1000


def far_columns(nanos: Iterator[Any], micros: Iterator[Any]) -> dict[str, bool]:
    """Return the columns that need microseconds, and whether each loses digits by that.

    The arguments are the same record batches, read in the two units.
    """
    far, fine = set(), set()
    for in_nanos, in_micros in zip(nanos, micros, strict=True):
        for name, *pair in zip(in_nanos.schema.names, in_nanos, in_micros, strict=True):
            for wrapped, whole in zip(*map(_ticks, pair), strict=True):
                rest = wrapped - 1000 * whole
                if np.any((abs(whole) > _MOST_MICROSECONDS) & (rest != _NEGATIVE_TIME)):
                    far.add(name)
                if rest.any():
                    fine.add(name)
    return {name: name in fine for name in sorted(far)}


def _ticks(array: Any) -> Iterator[Any]:
    """Yield the integers of each array of time stamps in a column, however deep."""
    if types.is_timestamp(array.type):
        yield array.drop_null().cast("int64").to_numpy()
    elif types.is_struct(array.type):
        for field in array.flatten():
            yield from _ticks(field)
    elif types.is_nested(array.type):
        yield from _ticks(array.values)
