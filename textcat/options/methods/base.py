"""What the options of all methods have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field

from textcat.data.corpus import MANY_ROWS
from textcat.data.labels import MANY_LABELS
from textcat.options.common import FeatureOptions
from textcat.options.group import Group

_SAMPLE, _ENOUGH_OF_A_TEXT = 300, 2_000
_MANY_WORDS = 50
_QUICK_WHEN_FLAT = 10_000_000  # texts × labels
_LONGEST_MEAN_WORD = 12  # beyond this, the script does not put spaces between words


@dataclass(frozen=True)
class CorpusShape:
    texts: int
    labels: int
    multi_label: bool
    has_many_words: bool
    """Whether texts are long and spaced, so that whole words alone are evidence enough."""

    @property
    def calls_for_a_tree(self) -> bool:
        """Whether a flat model would be slow. Until then it is as accurate, or more."""
        return self.labels > MANY_LABELS and self.texts * self.labels > _QUICK_WHEN_FLAT

    def penalty(self, usual: float) -> float:
        """Return the default λ: the `usual` one, growing with the square root of many texts.

        As texts outnumber terms, a fixed λ costs ever more passes, and gains no accuracy.
        """
        if self.texts <= MANY_ROWS:
            return usual
        return float(f"{usual * math.sqrt(self.texts / MANY_ROWS):.2g}")

    @classmethod
    def of(cls, texts: Sequence[str], labels: int, multi_label: bool) -> "CorpusShape":
        """Return the shape of a corpus, judged from a sample of its texts.

        `texts` are in canonical order, so the sample is the same however they were given.
        """
        sample = [text[:_ENOUGH_OF_A_TEXT] for text in texts[:: -(-len(texts) // _SAMPLE)]]
        words, characters = sum(len(text.split()) for text in sample), sum(map(len, sample))
        is_long = words >= _MANY_WORDS * len(sample)
        is_spaced = characters <= _LONGEST_MEAN_WORD * words
        return cls(len(texts), labels, multi_label, is_long and is_spaced)


Changes = dict[str, Any]
VARIANT = "Which form of the method to use."
PENALTY = "λ in: summed loss + λ‖W‖². An SVM's C is 1/2λ."
Penalty = Annotated[float, Field(ge=1e-9, le=1e9, description=PENALTY)]

METHODS: dict[str, type["LearnerOptions"]] = {}


class LearnerOptions(Group):
    """The options of one method.

    Subclassing registers the method, whose name is also its module in `textcat.learners`.

    The contract test tries each value of a `Literal`, and each of a field's `examples`.
    """

    contender: ClassVar[bool] = False
    """Whether `auto` tries the method, and `compare` shows it unasked."""
    method: ClassVar[str]

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        if "method" in vars(cls):
            METHODS[cls.method] = cls

    @property
    def gives_log_odds(self) -> bool:
        """Whether a model has probabilities even without calibration, whatever the data."""
        return False

    @property
    def fits_in_shards(self) -> bool:
        """Whether the method, so set, can learn from rows that are never all in one place."""
        return False

    def scores_per_text(self, labels: int) -> int:
        return labels

    def defaults_for(self, shape: CorpusShape) -> Changes:
        """Return defaults, of feature options too, that depend on other options or on `shape`."""
        return {}

    def check(self, features: FeatureOptions, shape: CorpusShape) -> None:
        """Raise an OptionError that says what to use instead, if the options do not go together."""

    def alternatives(self) -> Sequence[Changes]:
        """Changes to these options that `auto` should try."""
        penalty = getattr(self, "l2_penalty", None)
        penalties = (penalty / 3, penalty * 3) if isinstance(penalty, float) and penalty else ()
        return [{"l2_penalty": float(f"{value:.2g}")} for value in penalties]
