from datetime import timedelta

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import describe_duration, parse_duration


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("90s", 90),
        ("10m", 600),
        ("1h30m", 5400),
        (" 1 Hour and 30 mins ", 5400),
        ("1.5H", 5400),
        ("2d", 172_800),
        ("1w", 604_800),
        ("2 hours", 7200),
        ("PT10M", 600),
        ("P1DT0,5S", 86_400.5),
        ("250ms", 0.25),
        ("0s", 0),
        (timedelta(minutes=2), 120),
    ],
)
def test_a_duration_is_read_as_people_write_it(value, seconds):
    assert parse_duration(value) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("10", "ambiguous"),
        (10, "ambiguous"),
        ("1:30", "ambiguous"),
        ("1M", "minutes or months"),
        ("P1M", "vary in length"),
        ("1 year", "vary in length"),
        ("-5m", "negative"),
        (timedelta(seconds=-1), "negative"),
        ("36526d", "100 years"),
        ("3 fortnights", "unknown unit 'fortnights'"),
        ("1h30", "Cannot read"),
        ("PT", "Cannot read"),
        ("", "Cannot read"),
    ],
)
def test_an_unclear_or_impossible_duration_is_refused(value, message):
    with pytest.raises(InvalidScheduleError, match=message):
        parse_duration(value)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0 seconds"),
        (1, "1 second"),
        (1.5, "1.5 seconds"),
        (5400, "1 hour 30 minutes"),
        (1_209_600, "2 weeks"),
        (2_592_010, "30 days 10 seconds"),
    ],
)
def test_a_duration_is_described_exactly(seconds, text):
    assert describe_duration(seconds) == text
