"""Recognise the forms that several labels take: a list in a cell, or yes-or-no columns."""

import ast
import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

SEPARATORS = "|;,\n"

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM = rf"{_QUOTED}|-?\d++"
# Python and JSON part items with commas, and NumPy with spaces.
_LITERAL = re.compile(rf"[\[({{]\s*+(?:(?:{_ITEM})[\s,]*+)*+[\])}}]")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{[^{}:]*\}")
_ANGLED = re.compile(r"(?:<[^<>]+>)+")
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_ITEM})\)")
_DECIMAL_COMMA = re.compile(r"\d+,(0|5|25|75)")

_NOTATIONS = (
    ({"1", "1.0"}, {"0", "0.0"}),
    ({"true", "wahr", "vrai", "verdadero"}, {"false", "falsch", "faux", "falso"}),
    ({"yes", "y"}, {"no", "n"}),
    ({"x", "✓", "✔"}, set[str]()),
)
YES = frozenset(word for yes, _ in _NOTATIONS for word in yes)
NO = frozenset(word for _, no in _NOTATIONS for word in no)


def bracketed_lists(values: Collection[str]) -> dict[str, list[str]]:
    """The items of each value, if all are like `['a', 'b']`, `{a,b}` or `<a><b>`."""
    if not all(value[0] in "[({<" for value in values):
        return {}
    literals = {value: items for value in values if (items := _literal(value)) is not None}
    if len(literals) == len(values):
        return literals
    # Without quotes, brackets may be part of a single label, such as `[urgent]`.
    if all(map(_BARE_LIST.fullmatch, values)) and any("," in value for value in values):
        return {value: [item.strip(' "') for item in value[1:-1].split(",")] for value in values}
    if all(map(_ANGLED.fullmatch, values)) and any("><" in value for value in values):
        return {value: value[1:-1].split("><") for value in values}
    return {}


def evident_separator(values: Mapping[str, int], separators: str = SEPARATORS) -> str | None:
    """Return the separator that splits these counted values into labels, or None if none does.

    Labels also stand alone, or at other places in other lists. The pieces of `Food, Drink` or of
    the path `Hardware|Printer` do not.
    """
    for separator in separators:
        joined = [value for value in values if separator in value]
        if not joined or all(map(_DECIMAL_COMMA.fullmatch, joined)):
            continue
        places: defaultdict[str, set[int]] = defaultdict(set)
        uses: Counter[str] = Counter()
        for value in joined:
            for place, piece in enumerate(filter(None, map(str.strip, value.split(separator)))):
                places[piece].add(place)
                uses[piece] += values[value]
        free = sum(uses[piece] for piece in uses if piece in values or len(places[piece]) > 1)
        if 3 * free > 2 * uses.total():
            return separator
    return None


def _literal(value: str) -> list[str] | None:
    value = _NUMPY_SCALAR.sub(r"\1", value)
    if not _LITERAL.fullmatch(value):
        return None
    return [_unquoted(item) if item[0] in "'\"" else item for item in re.findall(_ITEM, value)]


def _unquoted(item: str) -> str:
    if "\\" in item:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                return str(parse(item))
    return item[1:-1]


def flag_notation(values: Iterable[str]) -> int | None:
    """Return a number for the yes-or-no notation that all the values use, or None if none fits."""
    words = {value.lower() for value in values}
    fitting = (number for number, (yes, no) in enumerate(_NOTATIONS) if words <= yes | no)
    return next(fitting, None) if words else None
