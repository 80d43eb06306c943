"""A model's parts as one safetensors file with a checksum. docs/model-file.md has the format.

The container is read and written here rather than by the safetensors library, whose NumPy loader
copies every array and whose writer orders metadata at random. Mapped arrays are shared between
workers, and equal models must give equal bytes.
"""

import json
import math
import mmap
import os
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from textcat.runtime.arrays import Array
from textcat.storage.part import MalformedError, Part, UnreadableError, require
from textcat.storage.s3 import Place, S3Path

FORMAT_VERSION = 1

_DTYPES = {
    "F64": "<f8",
    "U64": "<u8",
    "I64": "<i8",
    "F32": "<f4",
    "U32": "<u4",
    "I32": "<i4",
    "U16": "<u2",
    "U8": "|u1",
    "I8": "|i1",
}
_DTYPE_NAMES = {code: name for name, code in _DTYPES.items()}
_BLANK = b"00000000"
_BEFORE_CHECKSUM = b'{"__metadata__":{"checksum":"'
_CHECKSUM = slice(8 + len(_BEFORE_CHECKSUM), 8 + len(_BEFORE_CHECKSUM) + len(_BLANK))
# Below this a copy costs nothing.
_WORTH_MAPPING = 4 << 20

Buffer = bytes | memoryview


def encode(parts: Mapping[str, Part]) -> list[Buffer]:
    """The file's bytes, in pieces."""
    arrays = {
        f"{stage}.{name}": np.ascontiguousarray(array)
        for stage, part in parts.items()
        for name, array in part.arrays.items()
    }
    stages = {
        stage: {"kind": part.kind, "version": part.version, **part.settings}
        for stage, part in parts.items()
    }
    header: dict[str, Any] = {
        "__metadata__": {
            "checksum": _BLANK.decode(),
            "format": "textcat",
            "format_version": str(FORMAT_VERSION),
            "stages": json.dumps(stages, separators=(",", ":"), allow_nan=False),
        }
    }
    data: list[Buffer] = []
    offset = 0
    # Widest first, so that every array is aligned.
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        header[name] = {
            "dtype": _DTYPE_NAMES[array.dtype.str],
            "shape": array.shape,
            "data_offsets": [offset, offset := offset + array.nbytes],
        }
        data.append(array.reshape(-1).view(np.uint8).data)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    head = len(text).to_bytes(8, "little") + text
    checksum = _checksum([head, *data])
    return [head[: _CHECKSUM.start] + checksum + head[_CHECKSUM.stop :], *data]


def read_bytes(path: Place, *, mapped: bool) -> Buffer:
    if isinstance(path, S3Path):
        return path.read_bytes()
    with path.open("rb") as file:
        # Windows refuses to replace or delete a file while it is mapped.
        if not mapped or os.name == "nt" or os.fstat(file.fileno()).st_size < _WORTH_MAPPING:
            return file.read()
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def decode(content: Buffer) -> dict[str, Part]:
    content = memoryview(content)
    start = 8 + int.from_bytes(content[:8], "little")
    if bytes(content[8:9]) != b"{":
        raise UnreadableError("is not a textcat model file. Make one with `textcat train`.")
    require(start <= len(content), "it is cut short")
    try:
        header = json.loads(bytes(content[8:start]))
        metadata = header.pop("__metadata__", {})
        _check_format(metadata)
        size = max(entry["data_offsets"][1] for entry in header.values())
        require(start + size <= len(content), "it is cut short")
        blanked: list[Buffer] = [content[: _CHECKSUM.start], _BLANK, content[_CHECKSUM.stop :]]
        require(_checksum(blanked) == bytes(content[_CHECKSUM]), "its checksum does not match")
        parts = {
            stage: Part(settings.pop("kind"), settings, {}, settings.pop("version"))
            for stage, settings in json.loads(
                metadata["stages"], parse_float=_finite, parse_constant=_finite
            ).items()
        }
        for name, entry in header.items():
            stage, _, array_name = name.partition(".")
            parts[stage].arrays[array_name] = _array(content[start:], entry)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise MalformedError("its header cannot be read") from None
    return parts


def _check_format(metadata: Mapping[str, str]) -> None:
    if metadata.get("format") != "textcat":
        raise UnreadableError("is not a textcat model file. Make one with `textcat train`.")
    if (version := int(metadata["format_version"])) > FORMAT_VERSION:
        raise UnreadableError(
            f"has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade textcat to load it."
        )


def _finite(number: str) -> float:
    require(math.isfinite(value := float(number)), "it holds a number that is not finite")
    return value


def _array(data: memoryview, entry: Mapping[str, Any]) -> Array:
    start, end = entry["data_offsets"]
    array = np.frombuffer(data[start:end], _DTYPES[entry["dtype"]]).reshape(entry["shape"])
    return np.require(array, requirements="A")


def _checksum(pieces: list[Buffer]) -> bytes:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return b"%08x" % checksum
