"""Numbers as people write them: `1.234,50`, `$12`, `(3.10)`, `1 200 kr`, `15%`, `4.50-`."""

import math
import re
import unicodedata
from collections.abc import Iterable

_CURRENCY = (
    r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪฿]|[円元원R]|Rs\.?|kr\.?|zł|Kč|Ft|lei|руб\.?|(?i:USD|EUR|GBP|CHF|JPY|CNY"
    r"|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB|ZAR|SGD|HKD|KRW|AED))"
)
# Other letters make a code or a unit, as in CWE-79 or 2 GB, whose figures alone would mislead.
_AMOUNT = re.compile(
    rf"(?P<before>[(+-]?) ?(?P<leading>{_CURRENCY})? ?(?P<inner>[(+-]?)"
    r"(?P<figures>\d[\d.,' ]*?|[.,]\d+)(?P<power>[eE][+-]?\d{1,3})?"
    rf"\)? ?(?:(?P<trailing>{_CURRENCY})|%)? ?(?P<after>-|DR|Dr|CR|Cr|) ?\)?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d*|\d{1,3}(?:[.,' ]\d{2,3})*[.,' ]\d{3}")
_SAME = str.maketrans("−–’", "--'")


def read_number(value: str | float | None, decimal_mark: str) -> float | None:
    """Return the number, or None. `decimal_mark` decides only such as 1.234 and 1,234."""
    if not isinstance(value, str):
        return None if value is None or abs(value) > 1e300 else float(value)
    if not (found := _match(value)):
        return None
    figures = found["figures"].strip()
    mark = _decimal_mark(found) or decimal_mark
    whole, _, fraction = figures.rpartition(mark) if mark in figures else (figures, "", "")
    if not _GROUPED.fullmatch(whole) or not (fraction.isdigit() or not fraction):
        return None
    number = float(f"0{re.sub(r'[^0-9]', '', whole)}.{fraction}{found['power'] or ''}")
    is_negative = not {"(", "-", "DR", "Dr"}.isdisjoint(found.group("before", "inner", "after"))
    return (-number if is_negative else number) if math.isfinite(number) else None


def decimal_mark_of(values: Iterable[object]) -> str:
    """Return the mark that most of the values leave no doubt about, or else the point."""
    matches = (_match(value) for value in values if isinstance(value, str))
    marks = [_decimal_mark(match) for match in matches if match]
    return "," if marks.count(",") > marks.count(".") else "."


def _match(value: str) -> re.Match[str] | None:
    if len(value) > 40:
        return None
    plain = unicodedata.normalize("NFKC", value).translate(_SAME)
    if not plain.isascii():
        plain = "".join(str(unicodedata.decimal(each, each)) for each in plain)
    return _AMOUNT.fullmatch(plain)


def _decimal_mark(found: re.Match[str]) -> str | None:
    """Return the mark that these figures must have for decimals, if they show it."""
    figures = found["figures"].strip()
    if not (marks := [each for each in figures if each in ".,"]):
        return None
    if _EITHER.fullmatch(figures):  # Money has no three decimals.
        return ",."[marks[0] == ","] if found["leading"] or found["trailing"] else None
    return marks[-1] if marks.count(marks[-1]) == 1 else ",."[marks[-1] == ","]
