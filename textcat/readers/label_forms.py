"""Recognise the forms that several labels take: a list, JSON, scores, or yes-or-no columns."""

import ast
import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from textcat.data.corpus import Cell
from textcat.readers.table import cell_text

SEPARATORS = "|;,\n"

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM = rf"{_QUOTED}|-?\d++"
# Python and JSON part items with commas, and NumPy with spaces.
_LITERAL = re.compile(rf"[\[({{]\s*+(?:(?:{_ITEM})[\s,]*+)*+[\])}}]")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{[^{}:]*\}")
_ANGLED = re.compile(r"(?:<[^<>]+>)+")
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_ITEM})\)")
_DECIMAL = re.compile(r"-?\d+\.\d+")
_DECIMAL_COMMA = re.compile(r"\d+,(0|5|25|75)")

_URIS = re.compile(r"(?:(?:<[a-z]+:[^<>\s]++>|https?://[^\s,;|]++)\s*+)++")
_MARK = re.compile(r"[^\w\s-]+| ")  # A hyphen makes one label of two, as in `en-de`.
_NUMBER = r"(?:[01](?:\.\d*+(?:e-\d++)?)?|[Tt]rue|[Ff]alse)"
_VECTOR = re.compile(rf"[\[(]?\s*+(?:{_NUMBER}[\s,;]++)++{_NUMBER}\s*+[\])]?")
_LONGEST_LIST, _LONGEST_WRITTEN, _MARKS_TRIED = 200, 100_000, 6
_NAME_KEYS = ("choices", "taxonomy", "label", "labels", "name", "uri", "title", "value")
_SCORE_KEYS = ("score", "value", "confidence", "probability")

_NOTATIONS = (
    ({"1", "1.0"}, {"0", "0.0"}),
    ({"true", "wahr", "vrai", "verdadero"}, {"false", "falsch", "faux", "falso"}),
    ({"yes", "y"}, {"no", "n"}),
    ({"x", "✓", "✔"}, set[str]()),
)
YES = frozenset(word for yes, _ in _NOTATIONS for word in yes)
NO = frozenset(word for _, no in _NOTATIONS for word in no)


class NotLabelsError(Exception):
    """A cell's records are something else than labels."""


def holds_lists(cells: Sequence[Cell], values: Mapping[str, int], mean_length: float) -> bool:
    """Whether a column has several labels in a cell, in any form. `values` count its spellings."""
    if not values:
        return False
    if any(holds_only_labels(parsed(cell)) for cell in cells):
        return True
    if all(map(_URIS.fullmatch, values)):
        return bool(bracketed_lists(values))
    return mean_length < _LONGEST_LIST and bool(evident_separator(values, SEPARATORS + "#"))


def parsed(cell: Cell) -> Cell:
    """Return the records that a string spells in JSON or Python, or else the cell as it is."""
    if isinstance(cell, str) and cell.lstrip(" [").startswith(('{"', "{'", '{ "')):
        for parse in (json.loads, ast.literal_eval) if len(cell) < _LONGEST_WRITTEN else ():
            faults = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            with suppress(*faults), warnings.catch_warnings(action="ignore"):
                if isinstance(value := parse(cell.strip()), dict | list):
                    return value
    return cell


def holds_only_labels(cell: Cell) -> bool:
    """Whether a cell has scores by name, or choices as Label Studio writes them."""
    record = cell[0] if isinstance(cell, list) and cell else cell
    are_choices = isinstance(record, dict) and list(record) in (["choices"], ["taxonomy"])
    return are_choices or bool(_scores(cell))


def labels_in(cell: Cell, depth: int = 0) -> list[str]:
    """Return the labels in records: those that score a half or more, or else all that they name.

    Raises:
        NotLabelsError: They name none, as spans of a text do not.
    """
    if scores := _scores(cell):
        are_shares = abs(sum(scores.values()) - 1) < 0.02  # of which the largest wins
        enough = max(scores.values()) if are_shares else 0.5
        return [name for name in scores if scores[name] >= enough]
    if depth > len(_NAME_KEYS):
        raise NotLabelsError
    if isinstance(cell, list):
        return [label for item in cell for label in _path(item) or labels_in(item, depth + 1)]
    if not isinstance(cell, dict):
        return [label] if (label := cell_text(cell).strip()) else []
    if not cell:
        return []
    if "start" in cell or not (key := next((key for key in _NAME_KEYS if key in cell), None)):
        raise NotLabelsError
    return labels_in(cell[key], depth + 1)


def are_vectors(cells: Iterable[Cell]) -> bool:
    """Whether every cell is a row of a matrix, with a number from 0 to 1 for each unnamed label."""
    sizes = set()
    for cell in cells:
        spelt = cell if isinstance(cell, str) else f"[{cell_text(cell)}]"
        if not _VECTOR.fullmatch(spelt):
            return False
        # A bare `1,0` may be a number.
        sizes.add(len(re.findall(_NUMBER, spelt)) - (spelt[0] not in "[("))
    return len(sizes) == 1 and sizes.pop() > 1


def bracketed_lists(values: Collection[str]) -> dict[str, list[str]]:
    """The items of each value, if all are like `['a', 'b']`, `{a,b}`, `<a><b>` or URIs."""
    if all(map(_URIS.fullmatch, values)):
        uris = {value: re.findall(r"[^<>\s]+", value) for value in values}
        return uris if any(len(each) > 1 for each in uris.values()) else {}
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


def evident_separator(
    values: Mapping[str, int], separators: str, known: Collection[str] = ()
) -> str | None:
    """Return the separator that splits these counted values into labels, or None if none does.

    Labels also stand alone, are `known`, or stand at other places in other lists. The pieces of
    `Food, Drink` or of the path `Hardware|Printer` do not.
    """
    for separator in separators:
        lists = {value: _pieces(value, separator) for value in values if separator in value}
        joined = [value for value in lists if len(lists[value]) > 1]
        if not joined or all(map(_DECIMAL_COMMA.fullmatch, joined)):
            continue
        alone = {*values, *known, *(each[0] for each in lists.values() if len(each) == 1)}
        places: defaultdict[str, set[int]] = defaultdict(set)
        uses: Counter[str] = Counter()
        for value in joined:
            for place, piece in enumerate(lists[value]):
                places[piece].add(place)
                uses[piece] += values[value]
        free = sum(uses[piece] for piece in uses if piece in alone or len(places[piece]) > 1)
        if 3 * free > 2 * uses.total():
            return separator
    return None


def unusual_separator(values: Mapping[str, int], known: Collection[str] = ()) -> str | None:
    """Return another mark, such as `+` or `/`, that can only be a separator here.

    It also joins the words of one label, so it takes three lists, of labels that all stand alone
    too, with one of them at different places.
    """
    worded = (value for value in values if not _DECIMAL.fullmatch(value))
    marks = Counter[str](mark for value in worded for mark in set(_MARK.findall(value)))
    for mark, _ in marks.most_common(_MARKS_TRIED):
        lists = [pieces for value in values if len(pieces := _pieces(value, mark)) > 1]
        whole = [each for each in lists if all(p in values or p in known for p in each)]
        moves = {each[0] for each in whole} & {piece for each in whole for piece in each[1:]}
        if len(whole) >= 3 and 3 * len(whole) > 2 * len(lists) and moves:
            return mark
    return None


def _pieces(value: str, separator: str) -> list[str]:
    return [piece for each in value.split(separator) if (piece := each.strip())]


def _scores(cell: Cell) -> dict[str, float]:
    """Return each label's score in `{"a": 0.9}` or `[{"label": "a", "score": 0.9}]`, or else {}."""
    if isinstance(cell, list) and all(isinstance(item, dict) and len(item) == 2 for item in cell):
        keys = [key for key in _SCORE_KEYS if cell and key in cell[0] and "label" in cell[0]]
        cell = {cell_text(item.get("label")): item.get(keys[0]) for item in cell} if keys else None
    # Beside other keys, `value` or `id` is a label like them.
    if not isinstance(cell, dict) or cell.keys() <= {*_NAME_KEYS, *_SCORE_KEYS, "id"}:
        return {}
    given = {str(name): score for name, score in cell.items() if score is not None}
    if all(isinstance(each, int | float | Decimal) and 0 <= each <= 1 for each in given.values()):
        return {name: float(score) for name, score in given.items()}
    return {}


def _path(item: Cell) -> list[str]:
    """Return a list within a list as one label, as `Food > Tea`. With numbers, it is a span."""
    if not isinstance(item, list):
        return []
    if not all(isinstance(step, str) for step in item):
        raise NotLabelsError
    return [" > ".join(item)]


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
