from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import parse_zone


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("asia/seoul", "Asia/Seoul"),
        (" Europe/Berlin\n", "Europe/Berlin"),
        ("AMERICA/NEW YORK", "America/New_York"),
        ("utc", "UTC"),
        ("Etc/GMT-8", "Etc/GMT-8"),
        ("CET", "CET"),
        (ZoneInfo("Asia/Tokyo"), "Asia/Tokyo"),
        (UTC, "UTC"),
    ],
)
def test_a_zone_is_found_under_its_canonical_name(name, key):
    assert parse_zone(name).key == key


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("Europe/Berlim", "Did you mean 'Europe/Berlin'"),
        ("Seoul", "Did you mean 'Asia/Seoul'"),
        ("PST", "Did you mean 'America/Los_Angeles'"),
        ("EST", "Did you mean 'America/New_York'"),
        ("UTC+8", "'Asia/Shanghai'.*'Etc/GMT-8'"),
        ("+05:30", "'Asia/Kolkata'"),
        ("America/Argentina", "Did you mean|IANA name"),
        ("localtime", "IANA name"),
        ("", "IANA name"),
        (None, "IANA name"),
    ],
)
def test_anything_else_is_refused_with_a_suggestion(name, suggestion):
    with pytest.raises(InvalidScheduleError, match=suggestion):
        parse_zone(name)
