"""The examples on the manual's page about calendars, run as they are written."""

import pytest

from django_chronis import scheduler
from tests.manual import blocks


@pytest.mark.once
def test_the_examples_run_and_have_the_slots_that_their_comments_give(clock):
    scheduler.register_job_function("report", print, replace=True)
    names = {}
    exec("\n".join(text for language, text in blocks("calendars.md") if language == "python"), names)

    def slots(name, count, after):
        return [f"{slot:%m-%d %H:%M}" for slot in names[name].preview(count, after)]

    assert slots("payday", 3, "2027-03-01") == ["03-12 09:00", "03-26 09:00", "04-09 09:00"]
    assert slots("review", 3, "2027-03-01") == ["03-08 08:15", "03-15 08:15", "03-19 08:15"]
    assert slots("closing", 1, "2027-12-01") == ["12-30 17:00"]
