"""Text that a reply can carry."""

import json
from typing import Any


def sendable(value: Any) -> Any:
    """Return JSON data with `?` for each lone surrogate, which UTF-8 cannot carry.

    A user's file can hold one.
    """
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
