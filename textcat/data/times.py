"""Read a column of dates and times. Only a whole column shows what 03/04 or 45000 means."""

import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from textcat.errors import DataError

Time = datetime | None
"""In UTC, without a zone. None for a row that has no date."""

EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_BLANK = frozenset(["", "nan", "nat", "none", "null", "n/a", "na", "<na>", "-", "\\n"])
# With a leading zero or a year after the point, as in 050223 or 11.2023, it is some date.
_NUMBER = re.compile(r"(?!0\d|\d\d?\.(19|20)\d\d$)-?\d{1,20}(\.\d+)?")
_RUN_TOGETHER = re.compile(r"([0-3]?\d)([0-3]\d)((?:19|20)\d\d)")
_YEAR_FIRST = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_CLOCK = re.compile(
    r"(?:(?P<before>午前|午後|上午|下午|오전|오후) ?)?t?(?P<hour>\d\d?)[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r"(?: ?(?:z|uhr|h|utc|[a-z]{1,3}t)\b)?"
    r" ?(?:(?P<sign>[+-])(?P<ahead>\d\d?):?(?P<more>\d\d)?)?(?: \(.*\))?"
)
_FIGURES = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_WEEKDAY = re.compile(r"^[^\W\d][^\s\d]*, ?(?!\d{4}$| )| ?\(\w\)")
_UNITS = str.maketrans("年月년월日일", "----  ")
# German, French, Spanish, Italian, Portuguese, Dutch, Polish, Turkish and Russian, beside English.
_MONTHS = (
    "januar jänner janvier janv enero ene gennaio gen janeiro januari stycznia ocak января янв",
    "februar février févr fév febrero febbraio fevereiro fev februari lutego şubat февраля фев",
    "märz mär mrz mars marzo março maart mrt marca mart марта мар",
    "avril avr abril abr aprile kwietnia nisan апреля апр",
    "mai mayo maggio mag maio mei maja mayıs мая",
    "juni juin junio giugno giu junho czerwca haziran июня июн",
    "juli juillet juil julio luglio lug julho lipca temmuz июля июл",
    "août agosto ago augustus sierpnia ağustos августа авг",
    "septembre septiembre settembre set setembro września eylül сентября сен",
    "oktober okt octobre octubre ottobre ott outubro out października ekim октября окт",
    "novembre noviembre novembro listopada kasım ноября ноя",
    "dezember dez décembre déc diciembre dic dicembre dezembro grudnia aralık декабря дек",
)


class Times(NamedTuple):
    values: list[Time]
    unreadable: list[int]
    """The positions of the cells that are neither blank nor a date."""
    remark: str
    """What had to be assumed, as a sentence, or nothing."""
    order: str | None
    """How dates such as 03/04/24 were read, if there are any: "dmy", "mdy" or "ymd"."""


def parse_times(cells: Sequence[Any], where: str, usual_order: str | None = None) -> Times:
    """Return the time in each cell. Messages call the column `where`.

    `usual_order` is that of an earlier file from the same source, and settles any doubt.

    Raises:
        DataError: Day and month cannot be told apart, and the rows' order depends on it.
    """
    plain = list(map(_plain, cells))
    spelt = {cell for cell in plain if isinstance(cell, str)}
    if all(map(_RUN_TOGETHER.fullmatch, spelt)) and not all(map(_YEAR_FIRST.match, spelt)):
        plain = [_RUN_TOGETHER.sub(r"\1/\2/\3", c) if isinstance(c, str) else c for c in plain]
        spelt = {cell for cell in plain if isinstance(cell, str)}
    (order, read), remark = _number_reader(spelt) or (None, None), ""
    if read is None:
        usual = usual_order if usual_order in ("dmy", "mdy", "ymd") else None
        order, remark = _order_of_figures(plain, spelt, where, usual)
        read = _date_reader(order or "dmy")
    values = _read_all(plain, spelt, read)
    unreadable = [at for at, value in enumerate(values) if value is None and plain[at] is not None]
    return Times(values, unreadable, remark, order)


def disagreement(orders: set[str | None], where: str) -> str:
    """Say so if the bundles of one column were read in several ways, which cannot all be right."""
    if len(orders - {None}) < 2:
        return ""
    return (
        f"The times in {where} read one way in some rows and another way in others, as 03/04 "
        "can. Write them as in 2024-03-31."
    )


def _plain(cell: Any) -> str | Time:
    if isinstance(cell, date) and cell == cell:  # pandas' NaT differs from itself
        return _in_utc(cell if isinstance(cell, datetime) else datetime(*cell.timetuple()[:3]))
    if isinstance(cell, numbers.Real) and math.isfinite(cell):
        return f"{float(cell):f}".removesuffix(".000000")
    text = " ".join(unicodedata.normalize("NFKC", str(cell)[:100]).lower().split())
    return None if text in _BLANK else text


def _in_utc(moment: datetime) -> datetime:
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return datetime.combine(moment.date(), moment.time())


def _read_all(
    cells: Sequence[str | Time], spelt: Collection[str], read: Callable[[str], datetime]
) -> list[Time]:
    found: dict[str, datetime] = {}
    for text in spelt:
        with suppress(ValueError, OverflowError):
            found[text] = read(text)
    return [found.get(cell) if isinstance(cell, str) else cell for cell in cells]


def _number_reader(spelt: Collection[str]) -> tuple[str, Callable[[str], datetime]] | None:
    """For a column of years, a spreadsheet's days or Unix time, return its kind and its reader."""
    figures = [float(text) for text in spelt if _NUMBER.fullmatch(text)]
    if 2 * len(figures) <= len(spelt):
        return None
    lowest, highest = min(figures), max(figures)
    for digits, format in (4, "%Y"), (6, "%Y%m"), (8, "%Y%m%d"), (14, "%Y%m%d%H%M%S"):
        if 19 <= lowest / 10 ** (digits - 2) <= highest / 10 ** (digits - 2) < 21:
            return format, partial(_in_format, format)
    if 20_000 <= lowest <= highest < 80_000:
        return "days", lambda text: _SPREADSHEET_EPOCH + timedelta(days=float(text))
    return "unix", _unix_time


def _in_format(format: str, text: str) -> datetime:
    return datetime.strptime(text.removesuffix(".0"), format)


def _unix_time(text: str) -> datetime:
    """Read seconds, or milliseconds and so on where seconds would be past the year 5000."""
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    per_second = next(1000**n for n in range(5) if float(text) < 1e11 * 1000**n)
    return EPOCH + timedelta(seconds=float(text) / per_second)


def _order_of_figures(
    cells: Sequence[str | Time], spelt: Collection[str], where: str, usual: str | None
) -> tuple[str | None, str]:
    """Return the order of day, month and year in dates such as 03/04/24, and any remark."""
    days = {_split(text)[0] for text in spelt if not text[:4].isdigit()}
    found = [match for day in sorted(days) if (match := _FIGURES.search(day))]
    firsts, seconds, thirds = ({int(match[at]) for match in found} for at in (1, 3, 4))
    if all(int(match[1]) == int(match[3]) for match in found):
        return None, ""
    if min(firsts) > 12 and max(thirds) <= 31 and len(firsts) < len(thirds):
        return "ymd", ""
    if max(firsts) > 12 and max(seconds) > 12:
        one, other = (max(found, key=lambda match: int(match[at]))[0] for at in (1, 3))
        raise DataError(
            f"{where} has the day first in {one!r} and the month first in {other!r}. "
            "Write the dates as in 2024-03-31."
        )
    if max(seconds) > 12:
        return "mdy", ""
    if max(firsts) > 12 or found[0][2] == ".":
        return "dmy", ""
    if usual:
        return usual, ""
    example = next(match[0] for match in found if int(match[1]) != int(match[3]))
    doubt = f"Day and month cannot be told apart in {where}, as in {example!r}"
    by_day, by_month = (
        [time for time in _read_all(cells, spelt, _date_reader(order)) if time]
        for order in ("dmy", "mdy")
    )
    if [time for _, time in sorted(zip(by_day, by_month, strict=False))] == sorted(by_month):
        return (
            "dmy",
            f"{doubt}. Took the day to be first. If that is wrong, write them as in 2024-03-31.",
        )
    for order, times, first in ("dmy", by_day, "day"), ("mdy", by_month, "month"):
        if times in (sorted(times), sorted(times, reverse=True)):
            return order, f"{doubt}. Took the {first} to be first, which puts the rows in order."
    raise DataError(f"{doubt}. Write the dates as in 2024-03-31.")


def _date_reader(order: str) -> Callable[[str], datetime]:
    @cache
    def midnight(day: str) -> datetime:
        if re.fullmatch(r"\d{6}", day):  # Any two of these figures could be the year.
            raise ValueError(day)
        if month := re.fullmatch(r"(\d\d?)[./-](\d{4})", day):
            return datetime(int(month[2]), int(month[1]), 1)
        if not day[:4].isdigit() and (figures := _FIGURES.search(day)):
            parts = dict(zip(order, figures.group(1, 3, 4), strict=True))
            format = "%d %m %Y" if len(parts["y"]) == 4 else "%d %m %y"
            return datetime.strptime("{d} {m} {y}".format(**parts), format)
        # A cell with no year keeps the default's, and is no date.
        found: datetime = _parser().parse(day, datetime.min, ignoretz=True, dayfirst=False)
        if found.year < 1000:
            raise ValueError(day)
        return found

    def read(text: str) -> datetime:
        with suppress(ValueError):
            return _in_utc(datetime.fromisoformat(text.upper()))
        day, since_midnight = _split(text)
        return midnight(day) + since_midnight

    return read


def _split(text: str) -> tuple[str, timedelta]:
    """Return the day as it is spelt, and the time of day in UTC. Many rows share a day."""
    hours = minutes = seconds = 0
    if clock := _CLOCK.search(text):
        hours, minutes, seconds = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
        if half := clock["half"] or clock["before"]:
            hours = hours % 12 + 12 * (half in ("p", "午後", "下午", "오후"))
        if clock["sign"]:
            ahead = 60 * int(clock["ahead"]) + int(clock["more"] or 0)
            minutes -= ahead if clock["sign"] == "+" else -ahead
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    day = _WEEKDAY.sub("", text).translate(_UNITS).strip(" ,.-")
    return day, timedelta(hours=hours, minutes=minutes, seconds=seconds)


@cache
def _parser() -> Any:
    from dateutil.parser import parser, parserinfo

    class Words(parserinfo):
        JUMP = [*parserinfo.JUMP, "de", "del", "à", "um", "er", "г", "r"]  # noqa: RUF012
        MONTHS = [  # noqa: RUF012
            (*english, *others.split())  # type: ignore[misc]
            for english, others in zip(parserinfo.MONTHS, _MONTHS, strict=True)
        ]

    return parser(Words())
