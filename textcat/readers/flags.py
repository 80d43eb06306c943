"""Labels kept as one column each, of 0 and 1, yes and no, or ticks."""

from collections.abc import Iterable

_NOTATIONS = (
    ({"1", "1.0"}, {"0", "0.0"}),
    ({"true", "wahr", "vrai", "verdadero"}, {"false", "falsch", "faux", "falso"}),
    ({"yes", "y"}, {"no", "n"}),
    ({"x", "✓", "✔"}, set[str]()),
)
YES = frozenset(word for yes, _ in _NOTATIONS for word in yes)
NO = frozenset(word for _, no in _NOTATIONS for word in no)


def notation(values: Iterable[str]) -> int | None:
    """Which way of saying yes and no some filled cells share, if they do."""
    words = {value.lower() for value in values}
    fitting = (number for number, (yes, no) in enumerate(_NOTATIONS) if words <= yes | no)
    return next(fitting, None) if words else None
