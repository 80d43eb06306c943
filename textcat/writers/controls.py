"""Keep users' control characters from a terminal, which would obey them."""

import io
import re
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# All but the tabs and line endings that make the table.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\r(?!\n)")


class Escaping(io.RawIOBase):
    """Spells control characters as JSON does. Each write must be whole characters of UTF-8."""

    def __init__(self, terminal: BinaryIO) -> None:
        self._terminal = terminal

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        whole = bytes(data)
        shown = _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", whole.decode())
        self._terminal.write(shown.encode())
        return len(whole)
