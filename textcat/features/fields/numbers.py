"""Numbers as people write them: `1.234,50`, `$12`, `(3.10)`, `1 200 kr`, `15%`, `4.50-`."""

import math
import re
import unicodedata
from collections.abc import Iterable

from textcat.data.fields import Value

_UNIT = r"(?:[^\w\s.,()+-]|[A-Z]{1,3}[$€£]|[A-Za-zčłр]{2,3}\.?|[円元원R])"
_AMOUNT = re.compile(
    rf"(?P<open>\()? ?(?P<sign>[+-])? ?(?:(?P<unit>{_UNIT}) ?)?(?P<inner>[+-])?"
    r"(?P<figures>\d[\d.,' ]*?|[.,]\d+)(?P<power>[eE][+-]?\d{1,3})?"
    rf" ?(?:{_UNIT} ?)?(?P<after>-)? ?\)?"
)
_CURRENCY = re.compile(
    r"[^\w]|.*[$€£]|R|Rs\.?|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|PLN"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d*|\d{1,3}(?:[.,' ]\d{2,3})*[.,' ]\d{3}")
_SAME = str.maketrans("−–’", "--'")


def read_number(value: Value, decimal_mark: str) -> float | None:
    """Return the number, or None. `decimal_mark` decides only such as 1.234 and 1,234."""
    if not isinstance(value, str):
        return None if value is None or abs(value) > 1e300 else float(value)
    if not (found := _match(value)):
        return None
    figures = found["figures"].strip()
    mark = _decimal_mark(figures) or decimal_mark
    whole, _, fraction = figures.rpartition(mark) if mark in figures else (figures, "", "")
    if not _GROUPED.fullmatch(whole) or not (fraction.isdigit() or not fraction):
        return None
    number = float(f"0{re.sub(r'[^0-9]', '', whole)}.{fraction}{found['power'] or ''}")
    is_negative = found["open"] or "-" in found.group("sign", "inner", "after")
    return (-number if is_negative else number) if math.isfinite(number) else None


def decimal_mark_of(values: Iterable[Value]) -> str:
    """Return the mark that most of the values leave no doubt about, or else the point."""
    matches = (_match(value) for value in values if isinstance(value, str))
    marks = [_decimal_mark(match["figures"].strip()) for match in matches if match]
    return "," if marks.count(",") > marks.count(".") else "."


def _match(value: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", value[:40]).translate(_SAME)
    plain = "".join(str(unicodedata.decimal(each, each)) for each in plain)
    found = _AMOUNT.fullmatch(plain) if len(value) <= 40 else None
    # Other letters in front make a code, such as CWE-79.
    return found if found and (not found["unit"] or _CURRENCY.fullmatch(found["unit"])) else None


def _decimal_mark(figures: str) -> str | None:
    """Return the mark that these figures must have for decimals, if they show it."""
    marks = [each for each in figures if each in ".,"]
    if not marks or _EITHER.fullmatch(figures):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else ",."[marks[-1] == ","]
