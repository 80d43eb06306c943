"""The options that name a language, checked against the libraries that know it."""

import json
from collections.abc import Collection, Iterable, Mapping
from importlib.util import find_spec
from typing import Any

from textcat.display.wording import needs_extra
from textcat.options.group import suggestion


def read_stop_words(value: Any) -> Any:
    """Return `stop_words` parsed: a language's name as it is, or else a list of words."""
    if isinstance(value, str):
        return json.loads(value) if value.lstrip().startswith("[") else _from_string(value)
    if isinstance(value, set | frozenset):  # whose order would differ from run to run
        return sorted(value, key=str)
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        return list(value)
    if value is not None:
        raise ValueError("it should be a language or a list of words")
    return None


def check_stem(language: str) -> str:
    if not find_spec("Stemmer"):
        raise ValueError(needs_extra("stemming", "stem"))
    import Stemmer

    if language not in (languages := Stemmer.algorithms()):
        raise ValueError(f"Snowball has no such language. {_hint(language, languages)}")
    return language


def _from_string(value: str) -> str | list[str]:
    from stopwords import AVAILABLE_LANGUAGES as LANGUAGES

    words = [word.strip() for word in value.split(",") if word.strip()]
    if "," not in value and words:
        if words[0] not in LANGUAGES:
            raise ValueError(
                "there is no list for such a language, and words need commas, as in 'the,a' or "
                f"'the,'. {_hint(value, LANGUAGES)}"
            )
        return words[0]
    if named := [word for word in words if word in LANGUAGES]:
        raise ValueError(
            f"{named[0]} could be a language or a word. Give one language alone, or words as a "
            f'list such as ["{named[0]}", "the"]'
        )
    return words


def _hint(name: str, languages: Collection[str]) -> str:
    return suggestion(name, languages) or f"The languages are {', '.join(sorted(set(languages)))}"
