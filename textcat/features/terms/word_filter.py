"""Stop words and stems: a text is rewritten as the words that remain, before any kernel sees it.

So a phrase can span a dropped word, subwords come from stems, and a model with neither option pays
nothing for them.
"""

import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from textcat.display.wording import needs_extra
from textcat.errors import TextcatWarning
from textcat.features.terms.characters import TOKENIZER_VERSION, characters
from textcat.features.terms.tokenizer import token_spans, tokenize, tokens_of
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, UnreadableError, require

_LONGEST_WORD = 64  # anything longer is no inflection, and some rules take quadratic time
_PROBES = 400
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Stemming:
    """A Snowball stemmer, with a check that it still stems as it did in training.

    Its rules are code in another library, so a model cannot store them, and a few of them change
    between that library's releases.
    """

    language: str
    release: str
    """The release of PyStemmer that was used in training."""
    probes: Sequence[str]
    """The commonest training words, whose stems matter most."""
    checksum: int
    """The checksum of the probes' stems in training."""

    @classmethod
    def fit(cls, language: str, commonest_first: Sequence[str]) -> "Stemming":
        from importlib.metadata import version

        probes = [word for word in commonest_first[:_PROBES] if len(word) <= _LONGEST_WORD]
        return cls(language, version("PyStemmer"), probes, _checksum(language, probes))

    def stems(self, words: Sequence[str]) -> list[str]:
        return _stems(self.language, words)

    def to_part(self) -> Part:
        return Part("snowball", vars(self) | {"probes": list(self.probes)})

    @classmethod
    def from_part(cls, part: Part) -> "Stemming":
        language, release = part.setting("language", str), part.setting("release", str)
        probes, checksum = part.list_of("probes", str), part.setting("checksum", int)
        are_names = re.fullmatch(r"[\w.+]{2,60}", language + release, re.ASCII)
        is_sound = part.kind == "snowball" and are_names and not _SURROGATE.search("".join(probes))
        require(is_sound, "its stemmer is unsound")
        if not find_spec("Stemmer"):
            raise UnreadableError(needs_extra("stems words, which", "stem"))
        import Stemmer

        mend = f"Train it again, or run: pip install PyStemmer=={release}"
        if language not in Stemmer.algorithms():
            raise UnreadableError(f"stems {language}, which this PyStemmer cannot. {mend}")
        if _checksum(language, probes) != checksum:
            warnings.warn(
                f"This PyStemmer stems some {language} words otherwise than when the model was "
                f"trained, so some of its answers will differ. {mend}",
                TextcatWarning,
                stacklevel=2,
            )
        return cls(language, release, probes, checksum)


def _stems(language: str, words: Sequence[str]) -> list[str]:
    import Stemmer

    # Threads may not share a stemmer, and one without a cache costs next to nothing to make.
    stem = Stemmer.Stemmer(language, 0).stemWord
    return [(len(word) <= _LONGEST_WORD and stem(word)) or word for word in words]


def _checksum(language: str, words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(_stems(language, words)).encode())


@dataclass(frozen=True)
class WordFilter:
    stop_words: frozenset[str]
    """Tokens, which are matched before stemming."""
    stemming: Stemming | None
    tokenizer: int = TOKENIZER_VERSION

    @classmethod
    def fit(
        cls, stop_words: str | Sequence[str], stem: str | None, commonest_first: Sequence[str]
    ) -> "WordFilter":
        """Return the filter for these options.

        `stop_words` are a language's name, or words in any spelling.
        """
        if isinstance(stop_words, str):
            from stopwords import get_stopwords

            stop_words = get_stopwords(stop_words)
        tokens = frozenset(tokenize(" ".join(stop_words)))
        kept = [word for word in commonest_first if word not in tokens]
        return cls(tokens, Stemming.fit(stem, kept) if stem else None)

    def rewrite(self, text: str) -> str:
        return " ".join(self._stems([w for w in self._tokens(text) if w not in self.stop_words]))

    def token_spans(self, text: str) -> Array:
        """For each token of the rewritten text and its markers, the span in `text` that gave it."""
        words = self._tokens(text)
        kept = [place for place, word in enumerate(words, 1) if word not in self.stop_words]
        # Nothing binds a stemmer to give back exactly one token.
        stems = self._stems([words[place - 1] for place in kept])
        sizes = [len(self._tokens(stem)) for stem in stems]
        spans = token_spans(text, characters(self.tokenizer))[[0, *np.repeat(kept, sizes), 0]]
        spans[-1] = spans[-2, 1]
        return spans

    def to_part(self) -> Part:
        own = Part("words", {"stop_words": sorted(self.stop_words)})
        return own.holding(stemming=self.stemming.to_part()) if self.stemming else own

    @classmethod
    def from_part(cls, part: Part, tokenizer: int) -> "WordFilter":
        stop_words = frozenset(part.list_of("stop_words", str))
        stems = "stemming" in part.settings
        stemming = Stemming.from_part(part.inner("stemming")) if stems else None
        return cls(stop_words, stemming, tokenizer)

    def _tokens(self, text: str) -> list[str]:
        return tokens_of(text, characters(self.tokenizer))

    def _stems(self, words: list[str]) -> list[str]:
        return self.stemming.stems(words) if self.stemming else words
