"""Where each release's files are kept, and what it takes for today's answers to match them."""

import json
import math
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEPT = Path(__file__).with_name("kept")
RELEASES = sorted(KEPT.glob("[0-9]*"))

# Scores are float32, and another CPU sums them in another order.
TOLERANCE = 2e-4


def read_json(path):
    return json.loads(path.read_bytes())


def write_json(path, entries):
    """One entry on each line, with no more digits than can be compared."""
    entries = json.loads(json.dumps(entries), parse_float=_shortened)
    lines = (json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in entries.items())
    path.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def differences(kept, found, tolerance=TOLERANCE, place=""):
    """Where `found` lacks or contradicts what was kept. An object may have gained fields."""
    if isinstance(kept, dict) and isinstance(found, dict):
        for key, value in kept.items():
            if key in found:
                yield from differences(value, found[key], tolerance, f"{place}/{key}")
            else:
                yield f"{place}/{key} is gone"
    elif isinstance(kept, list) and isinstance(found, list) and len(kept) == len(found):
        for index, pair in enumerate(zip(kept, found, strict=True)):
            yield from differences(*pair, tolerance, f"{place}/{index}")
    elif not _same(kept, found, tolerance):
        yield f"{place} was {kept!r}, and is {found!r}"


def _same(kept, found, tolerance):
    if isinstance(kept, float) and type(found) in (int, float):
        return math.isclose(kept, found, rel_tol=tolerance, abs_tol=tolerance)
    return type(kept) is type(found) and kept == found


def _shortened(number):
    return float(f"{float(number):.6g}")
