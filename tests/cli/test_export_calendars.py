"""An export carries calendar timings, rules, exclusions and skips unchanged."""

import pytest

from django_chronis import scheduler
from tests.cli.exports import state

BERLIN = scheduler.config(timezone="Europe/Berlin")
TIMINGS = {
    "fortnight": BERLIN.every(weeks=2, on="fri", at="09:00"),
    "started": BERLIN.every(months=2).config(start_at="2027-01-05 08:15"),
    "business day": BERLIN.every(months=2, business_day=3, at="10:00").config(exclude=["holidays:DE-BY"]),
    "counted": BERLIN.rrule("FREQ=DAILY;INTERVAL=3;COUNT=6;BYHOUR=19"),
    "counted from start_at": BERLIN.rrule("FREQ=WEEKLY;COUNT=4").config(start_at="2027-01-06 07:30"),
    "event": scheduler.rrule("DTSTART;TZID=Asia/Seoul:20261231T081500\nRRULE:FREQ=WEEKLY\nEXDATE:20270121"),
    "unknown zone": BERLIN.rrule("DTSTART;TZID=Customized Time Zone:20270105T103500\nRRULE:FREQ=WEEKLY"),
    "ran out": BERLIN.rrule("FREQ=DAILY;COUNT=2;BYHOUR=19"),
    "ran out by UNTIL": BERLIN.rrule("FREQ=DAILY;UNTIL=20270106;BYHOUR=19").config(exclude=["tue"]),
    "quiet hours": BERLIN.every(hours=7).config(exclude=["22:00-07:00"], if_excluded="after"),
    "month end": BERLIN.on(day="last", hour=17).config(exclude=["weekends"], if_excluded="before"),
    "random": BERLIN.random_daytime("09:00-12:00", 1).config(exclude="sat, sun"),
    "moved once": BERLIN.once("2027-01-23 09:00").config(exclude=["weekends"], if_excluded="after"),
    "fired once": BERLIN.once("2027-01-09 09:00").config(exclude=["weekends"], if_excluded="before"),
    "skipped": BERLIN.cron("0 9 * * *"),
    "snoozed": BERLIN.every(days=2, at="09:00").config(exclude=["sun"]),
}


@pytest.fixture
def calendars(clock):
    for job_id, builder in TIMINGS.items():
        builder.config(job_id=job_id).emit({})
    clock.advance(days=8)  # Into another week, so that a timing which began again would show it.
    scheduler.skip_job("skipped")
    scheduler.skip_job("skipped", at="2027-01-18", until="2027-01-20")
    scheduler.snooze_job("snoozed", duration="5d")


def move(chronis, exported):
    for job_id in TIMINGS:
        scheduler.delete_job(job_id)
    assert chronis("import", stdin=exported.encode()) == {"imported": len(TIMINGS)}


def test_every_kind_survives_a_trip_through_a_standalone_store(calendars, chronis, cli):
    before, exported = state(), chronis.run("export")
    assert [line for line in exported.lines if line["format"] != 3] == []
    assert "+exclude" not in exported.stdout
    assert {before[name][0].status for name in ("ran out", "ran out by UNTIL", "fired once")} == {"completed"}
    cli("import", stdin=exported.stdout.encode())
    assert cli("list", "--all") == chronis("list", "--all")
    move(chronis, cli.run("export").stdout)
    assert state() == before
    assert chronis.lines("export") == exported.lines


def test_imported_schedules_fire_and_record_skips_as_the_originals_would(calendars, chronis, clock):
    exported = chronis.run("export").stdout
    copies = exported.replace('"id": "', '"id": "copy of ')
    chronis("import", stdin=copies.encode())
    since = clock.now
    clock.advance(days=21)

    def runs(job_id):
        found = scheduler.get_runs(job_id, None)
        return [(run.scheduled_for, run.status, run.slots) for run in found if run.scheduled_for > since]

    assert {name: runs(f"copy of {name}") for name in TIMINGS} == {name: runs(name) for name in TIMINGS}
    assert all("skipped" in (status for _, status, _ in runs(name)) for name in ("skipped", "snoozed"))
