import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import format_utc, parse_time

from .notation import utc

KOLKATA = ZoneInfo("Asia/Kolkata")
NEW_YORK = ZoneInfo("America/New_York")


@pytest.fixture(autouse=True)
def _host_in_new_york():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2027-07-01T09:00",
        "2027-07-01 09:00",
        "  2027-07-01t09:00:00.000\n",
        "2027/7/1 9am",
        "2027-07-01 at 9:00 A.M.",
        "2027-07-01T03:30Z",
        "2027-07-01t03:30:00z",
        "2027-07-01 03:30 UTC",
        "2027-07-01T05:30+02:00",
        "2027-06-30 22:30:00 -0500",
        "2027-07-01 11:30 UTC+8",
        "2027-07-01 12:30 pm Asia/Seoul",
        "20270701T033000Z",
    ],
)
def test_a_string_is_wall_time_in_the_zone_unless_it_says_otherwise(text):
    moment = parse_time(text, KOLKATA)
    assert (moment, moment.tzinfo) == (utc("07-01 03:30"), UTC)


def test_a_date_alone_is_the_start_of_that_day():
    assert parse_time("2027-07-01", KOLKATA) == utc("06-30 18:30")


def test_a_skipped_time_is_the_end_of_the_gap():
    assert parse_time("2027-03-14 02:30:15.5", NEW_YORK) == utc("03-14 07:00")


def test_a_repeated_time_is_its_first_pass():
    assert parse_time("2027-11-07 01:30", NEW_YORK) == utc("11-07 05:30")


def test_a_naive_datetime_is_the_local_time_of_the_process():
    assert parse_time(datetime(2027, 7, 1, 9), KOLKATA) == utc("07-01 13:00")
    assert parse_time(datetime(2027, 7, 1, 9), NEW_YORK, zone_given=True) == utc("07-01 13:00")


def test_a_naive_datetime_with_a_zone_that_disagrees_is_refused_with_both_mends():
    with pytest.raises(InvalidScheduleError, match=r"ambiguous.*'2027-07-01T09:00:00'.*astimezone"):
        parse_time(datetime(2027, 7, 1, 9), KOLKATA, zone_given=True)


def test_an_aware_datetime_keeps_its_instant():
    assert parse_time(datetime(2027, 7, 1, 9, tzinfo=NEW_YORK), KOLKATA, zone_given=True) == utc("07-01 13:00")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("03/04/2027 09:00", "ambiguous.*2027-03-04T09:00"),
        ("1815134400", "ambiguous.*2027-03-04T09:00"),
        (1815134400, "ambiguous.*2027-03-04T09:00"),
        ("2027-02-30 09:00", "does not exist"),
        ("2027-02-01 13pm", "does not exist"),
        ("2027-02-01 09:00+25:00", "does not exist"),
        ("2027-02-01 09:00 PST", "Cannot read"),
        ("tomorrow", "Cannot read"),
        ("1969-12-31T23:59Z", "1970 to 9000"),
        (datetime.max, "1970 to 9000"),
        (None, "not a time"),
    ],
)
def test_an_unclear_or_impossible_time_is_refused(value, message):
    with pytest.raises(InvalidScheduleError, match=message):
        parse_time(value, KOLKATA)


def test_times_print_in_utc_to_the_second():
    assert format_utc(datetime(2027, 5, 29, 16, 42, 0, 999_999, tzinfo=NEW_YORK)) == "2027-05-29T20:42:00Z"
