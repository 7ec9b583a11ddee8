from datetime import timedelta

from django.utils import timezone

from django_chronis import scheduler
from django_chronis.db.row_access import Rows
from django_chronis.models import Attempt, Change, Run, Schedule, Tag, Worker
from django_chronis.models.instances import new_row
from django_chronis.runs import retention as pruning
from tests.history import fresh, history, runs


def add_old_runs(job, count, finished_at, unfinished=0):
    schedule, store = Schedule.objects.get(job_id=job.job_id), scheduler.gateway.caller().store
    times = {"scheduled_for": finished_at, "created_at": finished_at}
    rows = [
        new_row(Run, store.alias, id=f"{job.job_id}-{n}", schedule_id=schedule.id, sequence=n, **times)
        for n in range(1, count + 1)
    ]
    for row in rows[unfinished:]:
        row.status, row.finished_at = "succeeded", finished_at
    store.atomically(lambda: Rows(store).insert(rows))
    Schedule.objects.filter(id=schedule.id).update(last_sequence=count, open_runs=unfinished)


def prune(before):
    return list(pruning.prune(scheduler.gateway.caller().store, before))


def test_a_busy_jobs_history_goes_in_batches_and_a_yearly_ones_stays(db):
    old = timezone.now() - timedelta(days=400)
    busy, yearly = scheduler.every(seconds=1).run("note"), scheduler.on(month=1).run("note")
    add_old_runs(busy, 50_000, old, unfinished=1)
    add_old_runs(yearly, 3, old)
    batches = [batch.runs for batch in prune(timezone.now() - timedelta(days=30))]
    assert (sum(batches), max(batches)) == (49_989, 1000)
    assert [run.status for run in runs(busy)] == ["pending"] + ["succeeded"] * 10
    assert len(runs(yearly)) == 3


def test_an_ended_schedule_goes_with_all_that_refers_to_it_once_old(clock):
    options = {"retry": 1, "metadata": {"a": 1}}
    old = scheduler.once(when=clock.now).config(**options).run("fail")
    clock.advance(days=2)
    recent = scheduler.once(when=clock.now).config(**options).run("fail")
    clock.advance(hours=1)
    prune(clock.now - timedelta(days=1))
    assert (fresh(old), fresh(recent).status) == (None, "failed")
    assert [model.objects.count() for model in (Run, Attempt, Change, Tag)] == [1, 1, 1, 1]


def test_pruning_neither_resets_max_runs_nor_lets_a_declared_one_shot_run_again(clock, journal):
    scheduler.once(when="2027-01-04T10:01").config(job_id="launch", if_missed="run_once")(lambda: None)
    counted = scheduler.every(hours=1).config(max_runs=13).run("note")
    clock.advance(hours=12)
    prune(clock.now + timedelta(seconds=1))
    clock.advance(hours=12)
    assert (len(journal("call")), len(runs(counted))) == (13, 11)
    assert (scheduler.get_job("launch").status, history("launch")) == ("completed", [])


def test_a_site_worker_prunes_by_default(site):
    job = scheduler.every(days=1).run("note")
    add_old_runs(job, 1500, timezone.now() - timedelta(days=31))
    site.once(KEEP_DAYS=None)
    assert Run.objects.count() == 1500
    assert "ERROR" not in site.once().stderr
    assert (Run.objects.count(), Worker.objects.present().count()) == (10, 0)
