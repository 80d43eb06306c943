"""The files in which an ONNX graph keeps its weights.

The `onnx` library would copy a graph of up to 2 GB to tell, and ONNX Runtime does not tell at all.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path

# From onnx.proto: the numbers of the fields through which a message can hold a tensor.
_HOLDS = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
_EXTERNAL_DATA, _DATA_LOCATION, _EXTERNAL = 13, 14, 1
_KEY, _VALUE = 1, 2
# Protocol Buffers' wire types.
_NUMBER, _BYTES, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}


def external_locations(graph: Path) -> set[str]:
    """Return the paths that `graph` names, relative to its folder. Damage raises ValueError."""
    locations = set()
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        pending = [("model", slice(0, len(data)))]
        while pending:
            kind, message = pending.pop()
            fields = list(_fields(data, message))
            parts = [(number, part) for number, part in fields if isinstance(part, slice)]
            if kind != "tensor":
                pending += [(_HOLDS[kind][n], part) for n, part in parts if n in _HOLDS[kind]]
            elif (_DATA_LOCATION, _EXTERNAL) in fields:
                entries = dict(_entry(data, part) for n, part in parts if n == _EXTERNAL_DATA)
                locations.add(entries.get("location", ""))
    return locations


def _entry(data: mmap.mmap, message: slice) -> tuple[str, str]:
    texts = {
        n: data[part].decode() for n, part in _fields(data, message) if isinstance(part, slice)
    }
    return texts.get(_KEY, ""), texts.get(_VALUE, "")


def _fields(data: mmap.mmap, message: slice) -> Iterator[tuple[int, int | slice]]:
    """Yield each field's number, with its integer or the place of its bytes."""
    at = message.start
    while at < message.stop:
        tag, at = _varint(data, at)
        number, wire_type = divmod(tag, 8)
        if wire_type in _FIXED_SIZES:
            at += _FIXED_SIZES[wire_type]
            continue
        value, at = _varint(data, at)
        if wire_type == _NUMBER:
            yield number, value
        elif wire_type == _BYTES and at + value <= message.stop:
            yield number, slice(at, at + value)
            at += value
        else:
            raise ValueError("a field is cut short, or of no known type")


def _varint(data: mmap.mmap, start: int) -> tuple[int, int]:
    """Return the integer at `start`, and where it ends."""
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    raise ValueError("an integer has no end")
