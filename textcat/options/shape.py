"""What a default may know about the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

_SAMPLE, _ENOUGH_OF_A_TEXT = 300, 2_000
_MANY_WORDS = 50
_LONGEST_MEAN_WORD = 12  # beyond this, the script does not put spaces between words


@dataclass(frozen=True)
class Shape:
    texts: int
    labels: int
    multi_label: bool
    has_many_words: bool
    """Whether texts are long and spaced, so that whole words alone are evidence enough."""

    @classmethod
    def of(cls, texts: Sequence[str], labels: int, multi_label: bool) -> "Shape":
        """`texts` are in canonical order, so the sample is the same however they were given."""
        sample = [text[:_ENOUGH_OF_A_TEXT] for text in texts[:: -(-len(texts) // _SAMPLE)]]
        words, characters = sum(len(text.split()) for text in sample), sum(map(len, sample))
        is_long = words >= _MANY_WORDS * len(sample)
        is_spaced = characters <= _LONGEST_MEAN_WORD * words
        return cls(len(texts), labels, multi_label, is_long and is_spaced)
