"""A calendar whose data ends. The package's own last year moves with its releases, so it is fixed here."""

import pytest
from holidays.countries import SriLanka

from django_chronis import SchedulerWarning, scheduler
from django_chronis.timing.exclusions.holiday_calendars import holidays_in, last_known_year
from tests.admin.pages import url
from tests.alerts.conftest import told

WEEKLY = scheduler.cron("0 9 * * mon").config(exclude=["holidays:LK"], job_id="pay")
NOTICE = "holidays of LK only through 2027"


@pytest.fixture(autouse=True)
def _ends_in_2027(monkeypatch):
    monkeypatch.setattr(SriLanka, "end_year", 2027)
    for cached in holidays_in, last_known_year:
        cached.cache_clear()


def test_it_is_shown_long_before_and_reported_once_before_the_end(alerting, admin_client, caplog):
    clock = alerting()
    job = WEEKLY.run("note")
    assert "holidays (LK known through 2027)" in job.description
    assert NOTICE in scheduler.explain("pay").message
    assert NOTICE in scheduler.explain("pay", at="2028-05-01 09:00").message
    assert NOTICE in admin_client.get(url(job)).text
    clock.advance(days=250)
    assert NOTICE not in caplog.text
    for days in 40, 100:
        clock.advance(days=days)
        assert [title for _, title in told(clock)] == ["pay (note) is running out of known holidays"]
    assert NOTICE in clock.events[0]["jobs"][0]["cause"]
    assert caplog.text.count(NOTICE) == 1


def test_a_schedule_that_ends_first_is_not_told(clock, caplog):
    WEEKLY.config(end_at="2027-12-31").run("note")
    assert NOTICE not in scheduler.explain("pay").message
    clock.advance(days=365)
    assert NOTICE not in caplog.text


def test_a_new_schedule_near_the_end_gets_a_warning(clock):
    with pytest.warns(SchedulerWarning, match=NOTICE):
        WEEKLY.config(start_at="2027-11-01").run("note")


def test_a_calendar_that_only_warns_of_its_end_has_one_too():
    assert 2035 <= last_known_year("IN") < last_known_year("US")
