"""Phrases that many messages share."""

from collections.abc import Iterable

_LONGEST_VALUE = 60


def listing(values: Iterable[object], most: int = 8, conjunction: str | None = None) -> str:
    """Return the values quoted and joined, as in `'a', 'b' and 7 more`.

    A `conjunction` also takes the place of the last comma.
    """
    shown = list(map(_quoted, values))
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
        conjunction = conjunction or "and"
    if conjunction and len(shown) > 1:
        return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}"
    return ", ".join(shown)


def enumerated(names: Iterable[str], conjunction: str = "and") -> str:
    """Return a `listing` of up to 20 column or sheet names, enough for a user to choose from."""
    return listing(names, 20, conjunction)


def how_to_pass(argument: str) -> str:
    """Return a phrase that names an argument in every interface, since they share messages."""
    flag = argument.replace("_", "-")
    return f"the {argument} setting (--{flag}, or {argument}= in Python and over HTTP)"


def _quoted(value: object) -> str:
    return repr(_cut(value)) if isinstance(value, str) else _cut(repr(value))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def needs_extra(what: str, extra: str) -> str:
    """The message for something that only works with one of the package's extras installed."""
    return f"{what} needs the {extra} extra. Install it with: pip install 'textcat-engine[{extra}]'"
