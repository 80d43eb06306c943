"""Short hashes of a model's training texts, by which it notices when it is measured on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require, require_known

_MOST_TEXTS = 50_000
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class TrainingSample:
    hashes: Array
    """Ascending. Of many texts only the lowest hashes are kept, which are a fair sample."""

    @classmethod
    def of(cls, templates: Array) -> "TrainingSample":
        return cls(np.unique(_shortened(templates[templates != 0]))[:_MOST_TEXTS])

    def with_more(self, templates: Array) -> "TrainingSample":
        hashes = _shortened(templates)
        return TrainingSample(np.union1d(self.hashes, hashes[hashes <= self._last])[:_MOST_TEXTS])

    def look_up(self, templates: Array) -> tuple[Array, Array]:
        """Return masks of the texts that were trained on, and of those that the sample covers."""
        hashes = _shortened(templates)
        return np.isin(hashes, self.hashes), hashes <= self._last

    @property
    def _last(self) -> float:
        return self.hashes[-1] if len(self.hashes) == _MOST_TEXTS else np.inf

    def to_part(self) -> Part:
        return Part("lowest_hashes", {}, {"hashes": self.hashes})

    @classmethod
    def from_part(cls, part: Part) -> "TrainingSample":
        require_known(part.kind == "lowest_hashes", "a kind of sample of its texts")
        require(
            len(hashes := part.array("hashes", np.uint32, None)), "its sample of texts is empty"
        )
        return cls(hashes)


def seen_warnings(share: float, what: str, model: str) -> Iterator[str]:
    """Yield a warning if a notable `share` of the texts measured on was trained on."""
    if share >= _NOTABLE_SHARE:
        yield (
            f"{share:.0%} of {what} are among {model}'s training rows, so the figures are too "
            "good unless new texts repeat as often. Measure on rows that it has not seen."
        )


def _shortened(templates: Array) -> Array:
    return (templates >> np.uint64(32)).astype(np.uint32)
