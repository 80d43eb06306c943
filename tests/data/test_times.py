import io
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import textcat

NOON = datetime(2024, 3, 31, 12, 5)


def read(*dates, name="created", **options):
    rows = "".join(f'text {at},a,"{cell}"\n' for at, cell in enumerate(dates))
    return textcat.read(io.BytesIO(f"text,label,{name}\n{rows}".encode()), **options)


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-31T12:05:00Z", "2024-03-31 14:05:00.000+0200", "2024-03-31 12:05:00 UTC"),
        *("2024/03/31 12:05", "31.03.2024 12:05", "31/03/24 12:05", "3/31/2024 12:05 PM"),
        *("31/Mar/24 12:05 PM", "Sun, 31 Mar 2024 07:05:00 -0500", "March 31st, 2024 at 12:05pm"),
        *("Sun Mar 31 12:05:00 +0000 2024", "31. März 2024, 12:05 Uhr", "31 mars 2024 à 12:05"),
        *("31 de marzo de 2024 12:05", "2024年3月31日 12:05", "2024. 3. 31. 오후 12:05"),
        *("1711886700", "1711886700000", "20240331120500", "Sonntag, 31. März 2024 12:05"),
    ],
)
def test_a_creation_date_is_taken_in_any_usual_spelling(spelling):
    corpus = read(spelling, spelling)
    assert corpus.times == [NOON, NOON]
    assert "Took 'created' for each row's time" in corpus.warnings[0]


@pytest.mark.parametrize(
    "spelling", ["20240331", "31032024", "03312024", "45382", "31 Mar 2024", "2024-3-31"]
)
def test_a_day_starts_at_midnight(spelling):
    assert read(spelling, spelling).times[0] == datetime(2024, 3, 31)


@pytest.mark.parametrize(
    "name", ["Created At", "sys_created_on", "Date", "Erstellt am", "Booking date"]
)
def test_the_usual_names_mark_it(name):
    assert read("2024-03-31", name=name).time_column == name


@pytest.mark.parametrize(
    "name", ["updated_at", "Due date", "Date of birth", "Resolved", "created_by"]
)
def test_other_dates_are_not_taken(name):
    corpus = read("2024-03-31", name=name)
    assert (corpus.times, corpus.warnings) == (None, [])


def test_it_can_be_declined_and_a_duration_is_no_date():
    assert read("2024-03-31", time=False).times is None
    assert read(120, 45, name="time").times is None


def test_one_date_shows_how_the_whole_column_is_spelt():
    assert read("03/04/2024", "13/04/2024").times[0] == datetime(2024, 4, 3)
    assert read("03/04/2024", "04/13/2024").times[0] == datetime(2024, 3, 4)
    for spelling in "{} at 10:00", "Wed {}", "{} 10h30", "{} г.":
        first = read(*map(spelling.format, ["03/04/2024", "13/04/2024"])).times[0]
        assert first.date() == date(2024, 4, 3)
    assert read("April, 2024").times == [datetime(2024, 4, 1)]
    assert read("24/03/04", "24/03/05", "24/04/13").times[0] == datetime(2024, 3, 4)


def test_a_sorted_file_settles_day_and_month_and_that_is_said():
    corpus = read("01/05/2024", "02/03/2024", "03/04/2024")
    assert corpus.times[0] == datetime(2024, 1, 5)
    assert "Took the month to be first" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["02/03/2024", "01/05/2024", "03/04/2024", "01/01/2024"], "cannot be told apart"),
        (["13/03/2024", "03/14/2024"], "day first in '13/03/2024' and the month first"),
        (["2024-03-31"] * 9 + ["soon"], "row 11: 'soon' in 'created' is no date"),
        (["2024-03-31"] * 9 + ["2024-02-30"], "is no date"),
        (["2024-03-31"] * 9 + ["3 March"], "is no date"),
        (["2024-03-31"] * 9 + ["050223"], "is no date"),
    ],
)
def test_a_bad_date_is_an_error_if_named_and_a_warning_if_chosen(dates, message):
    with pytest.raises(textcat.DataError, match=message):
        read(*dates, time="created")
    corpus = read(*dates)
    assert corpus.times is None
    assert message in corpus.warnings[0]


def test_pythons_own_times_are_taken_and_blanks_allowed():
    from textcat.data.examples import Examples

    given = [NOON.replace(tzinfo=UTC), pd.Timestamp(NOON), np.datetime64(NOON), date(2024, 3, 31)]
    given += [None, pd.NaT, np.nan, ""]
    examples = Examples.of(textcat.Corpus(["a"] * 8, ["a"] * 8, times=given))
    assert examples.times == [NOON, NOON, NOON, datetime(2024, 3, 31), *[None] * 4]
    with pytest.raises(textcat.DataError, match="2 texts but 1 times"):
        textcat.train(["a", "b"], ["a", "b"], times=[NOON])


def test_a_group_is_suggested_but_never_guessed():
    people = [f"person {row % 6}" for row in range(30)]
    corpus = read(*people, name="Customer ID")
    assert (corpus.groups, corpus.possible_groups) == (None, ["Customer ID"])
    assert "name that column with the group setting" in str(corpus)
    assert read(*people, name="Customer ID", group="customer id").groups == people
