"""Arguments that JSON lacks come back as the same type, and plain JSON never changes meaning."""

import json
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from django.contrib.auth.models import Group
from django.utils.functional import SimpleLazyObject

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import Change, Schedule
from tests.admin.pages import Page, opened, save, url
from tests.cli.programs import InSite
from tests.history import fresh, runs

KEY, DAY = UUID(int=7), date(2027, 3, 1)
ARGS = [KEY, "2027-03-01", [Decimal("1.50"), {"0": DAY, "": Decimal("-Infinity")}], 7]
KWARGS = {
    "aware": datetime(2027, 3, 1, 9, 0, 0, 123456, UTC),
    "naive": datetime(2027, 3, 1, 9),
    "times": [time(9, 30, 0, 1), time(9, tzinfo=timezone(timedelta(hours=9)))],
    "waits": [timedelta(0), timedelta(microseconds=-1), timedelta.max, timedelta.min],
}
GIVEN = repr((ARGS, KWARGS))
HOURLY = scheduler.every(hours=1)


def arguments(job):
    return repr((job.args, job.kwargs))


def test_a_thread_the_event_loop_and_a_child_get_the_same_types(site):
    now = scheduler.once().config(if_missed="run_once")
    jobs = [now.run("show", *ARGS, **KWARGS), now.config(isolate=True).run("show", *ARGS, **KWARGS)]
    jobs += scheduler.create_many([now.prepare("ashow", *ARGS, **KWARGS)] * 2)
    assert site.start("run_scheduler", "--once").wait() == 0
    assert {runs(job)[0].result for job in jobs} == {GIVEN}
    assert {arguments(each) for job in jobs for each in (job, fresh(job))} == {GIVEN}


def test_a_datetime_in_a_zone_keeps_its_instant_and_offset(db):
    repeated = datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert fresh(HOURLY.run("note", repeated)).args[0].isoformat() == "2027-10-31T02:30:00+01:00"


def test_plain_json_that_looks_like_a_type_stays_as_it_is(clock):
    plain = [{"__type__": "date", "__value__": "2027-03-01"}, {"types": {"0": "uuid"}, "of": 1}, str(KEY)]
    jobs = HOURLY.run("show", *plain), HOURLY.run("show", *plain, day=DAY)
    clock.advance(hours=1)
    assert [runs(job)[0].result for job in jobs] == [repr((plain, {})), repr((plain, {"day": DAY}))]


def test_an_update_changes_the_types_of_only_what_it_replaces(db):
    job_id = HOURLY.config(job_id="a").run("note", KEY, day=DAY).job_id
    assert arguments(scheduler.update_job(job_id, priority=1)) == repr(([KEY], {"day": DAY}))
    assert arguments(scheduler.update_job(job_id, args=[str(KEY)])) == repr(([str(KEY)], {"day": DAY}))
    assert list(json.loads(Change.objects.latest("id").detail_json)["changed"]) == ["argument_types"]
    assert arguments(HOURLY.config(job_id="a", replace=True).run("note", DAY)) == repr(([DAY], {}))


@pytest.mark.parametrize("damage", ["{", "[]", '{"args": 1}', None])
def test_a_job_whose_types_are_damaged_is_set_aside_and_can_be_mended(clock, damage):
    job = HOURLY.run("note", DAY)
    stored = Schedule.objects.get().argument_types_json
    Schedule.objects.update(argument_types_json=damage or stored.replace("date", "decimal"))
    clock.advance(hours=1)
    assert (fresh(job).status, fresh(job).args, runs(job)) == ("broken", ["2027-03-01"], [])
    assert scheduler.update_job(job.job_id, priority=1).status == "broken"
    record = InSite()("export") | {"id": "copy"}
    assert "argument_types" in InSite().refusal("import", stdin=json.dumps(record).encode())
    assert scheduler.update_job(job.job_id, args=[DAY]).status == "scheduled"


def looped():
    loop = [KEY]
    loop += [loop, loop]
    return loop


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: [KEY, Group(pk=7)], r"args\[0\]\[1\] is a model instance \(Group\).*pass its pk"),
        (lambda: SimpleLazyObject(lambda: Group(pk=7)), r"\(Group\).*pass its pk"),
        (lambda: b"a", "is a bytes.*UUID, Decimal"),
        (lambda: {KEY: 1}, "keys are strings"),
        (lambda: time(9, tzinfo=ZoneInfo("Europe/Berlin")), "offset depends on the day"),
        (lambda: [[KEY] * 10_000] * 10_000, "1 MiB"),
        (looped, "more than 30 deep"),
    ],
)
def test_what_cannot_come_back_as_it_was_is_refused(db, make, told):
    with pytest.raises(InvalidScheduleError, match=told):
        HOURLY.run("note", make())
    assert not Schedule.objects.exists()


def test_export_and_import_keep_the_types(db):
    chronis, job = InSite(), HOURLY.run("note", *ARGS, **KWARGS)
    record = chronis("export")
    scheduler.delete_job(job.job_id)
    for types in [], {"payload": {}}, {"args": {"1": "uuid"}}, {"args": {"9": "date"}}, {"args": {"0": "pickle"}}:
        line = json.dumps(record | {"argument_types": types}).encode()
        assert "argument_types" in chronis.refusal("import", stdin=line)
    chronis("import", stdin=json.dumps(record).encode())
    assert (record["format"], arguments(fresh(job))) == (3, GIVEN)


def test_the_command_and_the_views_show_the_text_and_the_type(admin_client):
    job = HOURLY.run("note", KEY, at=time(9, 0, 0, 1, UTC))
    for shown in InSite()("show", job.job_id), admin_client.get(f"/chronis/schedules/{job.job_id}/").json():
        assert (shown["args"], shown["kwargs"]) == ([str(KEY)], {"at": "09:00:00.000001+00:00"})
        assert shown["argument_types"] == {"args": {"0": "uuid"}, "kwargs": {"at": "time"}}


def test_the_admin_shows_the_types_and_cannot_turn_them_into_strings(admin_client):
    job = HOURLY.run("note", 1, day=DAY)
    assert '"day": "date"' in Page(admin_client.get(url(job))).text
    save(admin_client, job, opened(admin_client, job), args="[2]", kwargs='{"day": "2027-03-02"}')
    assert arguments(fresh(job)) == repr(([2], {"day": DAY}))
