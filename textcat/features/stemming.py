"""Snowball's stemmers, and a check that they still stem as they did in training.

Their rules are code in another library, so they cannot be stored in a model, and a few of them
change between its releases.
"""

import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from textcat.errors import TextcatWarning
from textcat.storage.part import Part, UnreadableError, require

_LONGEST_WORD = 64  # anything longer is no inflection, and some rules take quadratic time
_PROBES = 400
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Stemming:
    language: str
    release: str
    """Of PyStemmer, in training."""
    probes: Sequence[str]
    """The commonest training words, whose stems matter most."""
    checksum: int
    """Of the probes' stems, in training."""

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
            raise UnreadableError("stems words, which needs: pip install 'textcat-engine[stem]'")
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
