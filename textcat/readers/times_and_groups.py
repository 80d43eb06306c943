"""Read when each row came about and whose it is, which decide the rows that are held out."""

from collections.abc import Sequence
from dataclasses import replace

from textcat.data.corpus import Corpus
from textcat.data.times import parse_times
from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.choice import ChosenColumns
from textcat.readers.columns import Column
from textcat.readers.table import Row, Table, cell_text

_DATED_SHARE = 0.8
_FIRST_PLAUSIBLE_YEAR = 1975  # Small numbers, such as durations, pass for Unix time in 1970.
_FEWEST_GROUPS = 5


def with_times_and_groups(
    corpus: Corpus, table: Table, rows: Sequence[Row], chosen: ChosenColumns
) -> Corpus:
    """Return `corpus`, which was made from `rows`, with its times and groups."""
    if chosen.group:
        groups = [cell_text(chosen.group.cell(row)).strip() or None for row in rows]
        corpus = replace(corpus, groups=groups, group_column=chosen.group.name)
    else:
        corpus = replace(corpus, possible_groups=[c.name for c in chosen.others if _is_group(c)])
    if chosen.time:
        return _with_times(corpus, table, rows, chosen.time, chosen.usual_date_order)
    if chosen.may_guess_time and (column := _creation_date(chosen.others)):
        try:
            dated = _with_times(corpus, table, rows, column, chosen.usual_date_order)
        except DataError as error:
            table.notes.add(f"Did not take {column.name!r} for each row's time. {error}")
            return corpus
        table.notes.add(
            f"Took {column.name!r} for each row's time, to measure on the latest rows. "
            f"To decline that, give {how_to_pass('time')} the value false."
        )
        return replace(dated, time_is_guessed=True)
    return corpus


def _with_times(
    corpus: Corpus, table: Table, rows: Sequence[Row], column: Column, usual_order: str | None
) -> Corpus:
    cells = list(map(column.cell, rows))
    times = parse_times(cells, f"{column.name!r} of {table.name}", usual_order)
    if times.unreadable:
        first = times.unreadable[0]
        raise DataError(
            f"{table.name}, row {rows[first].number}: {cell_text(cells[first])!r:.60} in "
            f"{column.name!r} is no date. Write it as in 2024-03-31, or leave the cell empty."
        )
    if times.remark:
        table.notes.add(times.remark)
    return replace(corpus, times=times.values, time_column=column.name, date_order=times.order)


def _creation_date(columns: Sequence[Column]) -> Column | None:
    named = [column for column in columns if len(column.path) < 2 and _match(column)]
    return next(filter(_holds_dates, sorted(named, key=lambda c: (-_match(c), len(c.path)))), None)


def _match(column: Column) -> names.Match:
    # `requester.created_at` is about somebody else.
    is_own = not column.path or not names.is_owner(column.name.partition(".")[0])
    return names.as_time(column.heading) if is_own else names.Match.NONE


def _holds_dates(column: Column) -> bool:
    try:
        times = parse_times(list(map(column.cell, column.sample)), "").values
    except DataError:
        return True  # They are dates, though it is not clear which.
    plausible = sum(time is not None and time.year >= _FIRST_PLAUSIBLE_YEAR for time in times)
    return plausible >= _DATED_SHARE * len(times)


def _is_group(column: Column) -> bool:
    if not names.is_owner(column.name):
        return False
    values = column.profile.values
    return len(values) >= _FEWEST_GROUPS and 4 * len(values) < 3 * values.total()
