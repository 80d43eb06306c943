"""Text that a reply can carry."""

import json
from typing import Any


def sendable(value: Any) -> Any:
    """JSON data with `?` for each half of a surrogate pair, which a file can hold and UTF-8 not."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
