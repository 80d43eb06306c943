"""What a large corpus does without, because it costs much time and adds no accuracy."""

from dataclasses import dataclass

from textcat.features.terms.tokenizer import LONGEST_SUBWORD, SHORTEST_SUBWORD
from textcat.options.common import FeatureOptions

_MANY_WORDS = 1_500_000


def drops_rare_terms(options: FeatureOptions) -> bool:
    """Whether `options` leave it to a large corpus which phrases and subwords are too rare."""
    return options.idf == "entropy" and options.min_df is None


@dataclass(frozen=True)
class Economy:
    subword_sizes: tuple[int, int] = SHORTEST_SUBWORD, LONGEST_SUBWORD
    held_out_rows: int = 4_000
    """How many held-out rows are enough to know the accuracy to half a point."""
    least_texts: int = 1
    """A phrase or subword that is in fewer texts is dropped. Words are never dropped."""
    least_weight: float = 0.0
    """A phrase or subword whose entropy weight is lower is dropped."""

    @classmethod
    def for_corpus(cls, words: int) -> "Economy":
        # Over half of all subword occurrences weigh under 0.5, and decide nothing.
        large = cls(subword_sizes=(4, 4), held_out_rows=2_000, least_texts=3, least_weight=0.5)
        return large if words > _MANY_WORDS else cls()

    def drops_weak_terms(self, options: FeatureOptions) -> bool:
        """Return whether weak phrases and subwords are dropped under `options`.

        Only entropy weights show which terms are weak, and `min_df=1` asks to keep them all.
        """
        return self.least_texts > 1 and options.idf == "entropy" and options.min_df != 1

    def min_df(self, options: FeatureOptions) -> int | None:
        """The `min_df` that a model records: one with which it can be trained again."""
        return options.min_df or (None if self.drops_weak_terms(options) else 1)
