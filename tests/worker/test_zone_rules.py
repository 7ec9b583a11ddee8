"""A slot that was given in wall time keeps it when its zone's rules change."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest

from django_chronis import scheduler
from django_chronis.models import Schedule
from tests.history import at, fresh, history
from tests.processes import wait_until

TOKYO = scheduler.config(timezone="Asia/Tokyo")


def rules_of(other, folder):
    """An environment in which Tokyo has another zone's rules."""
    (folder / "Asia").mkdir()
    shutil.copy(files("tzdata.zoneinfo") / other, folder / "Asia" / "Tokyo")
    return {"PYTHONTZPATH": os.fspath(folder)}


@pytest.mark.parametrize(("other", "hours"), [("Etc/GMT-8", 1), ("Etc/GMT-10", -1)])
def test_a_worker_that_starts_with_other_rules_puts_the_stored_slots_right(site, tmp_path, other, hours):
    day = (datetime.now(UTC) + timedelta(days=9)).date()
    later = TOKYO.config(start_at=f"{day}T00:00+09:00")
    walls = [later.cron("0 9 * * *"), later.every(weeks=2, at="09:00"), TOKYO.once(f"{day} 09:00")]
    instants = [later.every(hours=24), TOKYO.once(f"{day}T09:00+09:00")]
    moving, staying = [each.run("note") for each in walls], [each.run("note") for each in instants]
    snoozed = scheduler.snooze_job(TOKYO.cron("0 9 * * *").run("note").job_id, until=f"{day} 09:00")

    site.worker(env=rules_of(other, tmp_path))
    for job in moving:
        wait_until(lambda job=job: fresh(job).next_run_time == job.next_run_time + timedelta(hours=hours))
    assert [fresh(job).next_run_time for job in (*staying, snoozed)] == [
        job.next_run_time for job in (*staying, snoozed)
    ]


def test_a_slot_that_was_stored_under_other_rules_after_the_start_runs_once_at_its_wall_time(clock):
    job = TOKYO.cron("0 21 * * *").run("note")
    Schedule.objects.update(next_slot=at("11:00"), due_at=at("11:00"), local_slot="2027-01-04T21:00:00+10:00")
    clock.advance(hours=3)
    assert history(job) == ["12:00 succeeded"]
