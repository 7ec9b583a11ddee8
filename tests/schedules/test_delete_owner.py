import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry
from django.db import connection

from django_chronis import InMemoryStorage, InvalidScheduleError, PollingScheduler, current_run, scheduler
from django_chronis.models import BlockedRun, Incident, Job, Notice, Owner, Run
from django_chronis.owners import erasure as erasing
from django_chronis.worker.maintenance import pass_on_stops
from tests.admin.pages import url
from tests.alerts.conftest import alerting
from tests.cli.programs import InSite
from tests.history import fresh, statuses
from tests.processes import wait_until
from tests.worker.stepping import stepping

__all__ = ["alerting"]

HOURLY = scheduler.every(hours=1)


def tables_that_have(text):
    models = [*apps.get_app_config("django_chronis").get_models(), LogEntry]
    return {each._meta.db_table for each in models if text in repr(list(each._base_manager.values_list()))}


def test_no_table_names_the_owner_or_their_schedules_and_others_keep_theirs(alerting, admin_client, admin_user):
    clock = alerting()
    for owner in "ada-7", "ADA-7":
        own = scheduler.config(owner=owner, name=f"Of {owner}", metadata={"a": 1})
        own.every(minutes=1).config(job_id=f"{owner} etl", retry=1, retry_delay=0).run("fail")
        own.once().config(job_id=f"{owner} once").run("fail")
        own.every(minutes=1).emit({"to": owner})
        admin_client.post(url(own.once().emit(), "delete"), {"post": "yes"})
        LogEntry.objects.log_actions(admin_user.pk, Job.objects.filter(owner=owner), CHANGE)
    scheduler.every(minutes=3).config(job_id="ada-7 alone", owner="ada-7").run("fail")
    clock.advance(minutes=5)
    for owner in "ada-7", "ADA-7":
        scheduler.once().config(job_id=f"{owner} late", owner=owner).run("fail")
    with stepping(clock, threads=2) as worker:  # It raises no alerts, so its notices stay.
        worker.fill()
        worker.finish()
    scheduler.pause_owner("ada-7")
    before = tables_that_have("ADA-7")
    assert {Notice._meta.db_table, Incident._meta.db_table, LogEntry._meta.db_table} <= before
    others = Run.objects.filter(schedule__owner="ADA-7").count()

    assert scheduler.delete_owner("ada-7") == 5
    assert (tables_that_have("ada-7"), tables_that_have("ADA-7")) == (set(), before)
    assert (Run.objects.filter(schedule__owner="ADA-7").count(), LogEntry.objects.count()) == (others, 3)
    connection.check_constraints()

    clock.events.clear()
    clock.advance(hours=2)
    assert "ADA-7 late" in repr(clock.events)
    assert "ada-7" not in repr(clock.events)


def test_the_owners_places_in_lines_go_too(alerting):
    clock = alerting({}, QUEUES={"default": {"OWNER_CONCURRENCY": 1}})
    *_, cancelled = (
        scheduler.once().config(owner="ada-7", lock="ada-7" if n < 2 else None).run("note") for n in range(4)
    )
    with stepping(clock, threads=5) as worker:
        worker.fill()
        scheduler.cancel_job(cancelled.job_id)
        scheduler.delete_job(cancelled.job_id)
        assert BlockedRun.objects.count() == 3
        scheduler.delete_owner("ada-7")
    assert tables_that_have("ada-7") == set()


def test_a_run_under_way_ends_without_a_trace_and_the_worker_goes_on(site, journal):
    now = scheduler.once().config(if_missed="run_once")
    now.config(owner="ada-7", retry=3).run("wait")
    worker = site.worker()
    wait_until(lambda: journal("start"))
    assert async_to_sync(scheduler.adelete_owner)("ada-7") == 1
    journal.open("go")
    other = now.run("note")
    wait_until(lambda: journal("end") and statuses(other) == ["succeeded"])
    assert (worker.stop(), tables_that_have("ada-7"), Run.objects.count()) == (0, set(), 1)


def test_a_run_under_way_is_stopped_and_that_of_a_deleted_job_is_not(site, journal):
    now = scheduler.once().config(if_missed="run_once")
    now.config(owner="ada-7").run("await", "never")
    deleted = now.config(owner="bob").run("await")
    worker = site.worker()
    wait_until(lambda: len(journal("start")) == 2)
    scheduler.delete_job(deleted.job_id)
    scheduler.delete_owner("ada-7")
    wait_until(lambda: journal("cancelled"))
    journal.open("go")
    wait_until(lambda: journal("end"))
    assert (worker.stop(), len(journal("cancelled")), tables_that_have("ada-7")) == (0, 1, set())


def test_a_job_that_erases_its_own_owner_goes_on_and_the_owners_other_runs_do_not(clock):
    asked = []

    @scheduler.function("close-account")
    def close_account():
        scheduler.delete_owner("ada-7")
        executions = worker.engine.executions()
        pass_on_stops(worker.engine.store, worker.engine.lease.id, executions)
        asked.extend([current_run().stopping, *(each.stopped_as is not None for each in executions)])

    scheduler.once().config(owner="ada-7", priority=9).run("close-account")
    scheduler.once().config(owner="ada-7").run("anote")
    with stepping(clock, threads=2) as worker:
        worker.fill()
        for each in worker.engine.executions():
            each.run.stoppable = True
        worker.finish(1)
    assert asked == [False, False, True]


def test_history_goes_in_bounded_steps(clock, monkeypatch):
    monkeypatch.setattr(erasing, "BATCH", 4)
    scheduler.create_many([HOURLY.config(owner=7).prepare("note")] * 6)
    clock.advance(hours=3)
    sizes, delete = [], erasing.delete_runs
    monkeypatch.setattr(erasing, "delete_runs", lambda store, ids: sizes.append(delete(store, ids)))
    assert (scheduler.delete_owner(7), sizes) == (6, [4, 4, 4, 4, 2])


def test_an_erasure_that_is_cut_short_leaves_nothing_firing_and_can_be_done_again(clock, monkeypatch, journal):
    job = HOURLY.config(owner=7).run("note")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(erasing, "delete_schedules", lambda store, ids: 1 / 0)
        scheduler.delete_owner(7)
    clock.advance(hours=1)
    assert (fresh(job).status, journal()) == ("paused", [])
    assert InSite()("delete-owner", "7") == {"owner": "7", "deleted": 1}
    assert (Owner.objects.exists(), HOURLY.config(owner=7).run("note").status) == (False, "scheduled")


@pytest.mark.parametrize("owner", [None, "", " "])
def test_no_owner_is_refused_and_does_not_mean_everybody(db, owner):
    job = HOURLY.run("note")
    with pytest.raises(InvalidScheduleError, match="owner is"):
        scheduler.delete_owner(owner)
    assert (scheduler.delete_owner("nobody"), fresh(job), Owner.objects.exists()) == (0, job, False)


def test_a_private_store_leaves_the_sites_admin_log_alone(db, admin_user):
    own = PollingScheduler(InMemoryStorage())
    own.every(hours=1).config(owner=7).emit()
    LogEntry.objects.log_actions(admin_user.pk, [Job(pk=1, name="The site's")], CHANGE)
    assert (own.delete_owner(7), LogEntry.objects.count()) == (1, 1)
