"""Stop words and stems: a text is rewritten as the words that remain, before any kernel sees it.

So phrases close over a dropped word, subwords come from stems, and a model with neither option
pays nothing for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat.arrays import Array
from textcat.features.stemming import Stemming
from textcat.features.tokenizer import token_spans, tokenize
from textcat.storage.part import Part


@dataclass(frozen=True)
class WordFilter:
    stop_words: frozenset[str]
    """Tokens, which are matched before stemming."""
    stemming: Stemming | None

    @classmethod
    def fit(
        cls, stop_words: str | Sequence[str], stem: str | None, commonest_first: Sequence[str]
    ) -> "WordFilter":
        """`stop_words` are a language's name, or words in any spelling."""
        if isinstance(stop_words, str):
            from stopwords import get_stopwords

            stop_words = get_stopwords(stop_words)
        tokens = frozenset(tokenize(" ".join(stop_words)))
        kept = [word for word in commonest_first if word not in tokens]
        return cls(tokens, Stemming.fit(stem, kept) if stem else None)

    def rewrite(self, text: str) -> str:
        return " ".join(self._stems([w for w in tokenize(text) if w not in self.stop_words]))

    def token_spans(self, text: str) -> Array:
        """For each token of the rewritten text and its markers, the span in `text` that gave it."""
        words = tokenize(text)
        kept = [place for place, word in enumerate(words, 1) if word not in self.stop_words]
        # Nothing binds a stemmer to give back exactly one token.
        sizes = [len(tokenize(stem)) for stem in self._stems([words[place - 1] for place in kept])]
        spans = token_spans(text)[[0, *np.repeat(kept, sizes), 0]]
        spans[-1] = spans[-2, 1]
        return spans

    def to_part(self) -> Part:
        own = Part("words", {"stop_words": sorted(self.stop_words)})
        return own.holding(stemming=self.stemming.to_part()) if self.stemming else own

    @classmethod
    def from_part(cls, part: Part) -> "WordFilter":
        stop_words = frozenset(part.list_of("stop_words", str))
        stems = "stemming" in part.settings
        return cls(stop_words, Stemming.from_part(part.inner("stemming")) if stems else None)

    def _stems(self, words: list[str]) -> list[str]:
        return self.stemming.stems(words) if self.stemming else words
