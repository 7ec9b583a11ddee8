"""Catching up after an outage is done in bounded steps, beside the work that is on time."""

import pytest

from django_chronis import operations, scheduler
from django_chronis.models import Run, Schedule
from django_chronis.worker.slow_runs import flag_slow_runs
from tests.history import history, runs, statuses
from tests.worker.stepping import stepping


def catching_up(**options):
    return scheduler.every(minutes=1).config(if_missed="run_all", **options).run("note")


def test_one_transaction_makes_a_bounded_number_of_runs(clock):
    for _ in range(10):
        catching_up()
    clock.jump(minutes=400)
    with stepping(clock, threads=20) as worker:
        worker.poll()
        assert Run.objects.count() == 1200
        worker.fill()
    assert (Run.objects.count(), Run.objects.running().count()) == (4000, 10)


@pytest.mark.parametrize("overlap", ["skip", "queue", "allow"])
def test_a_run_reads_as_little_with_a_long_backlog_as_with_a_short_one(clock, journal, runs_read, overlap):
    job = catching_up(overlap=overlap)
    clock.jump(minutes=60)
    clock.advance()
    assert max(runs_read) <= 3
    assert statuses(job) == ["succeeded"] * 60
    assert [entry["slot"] for entry in journal()] == [run.scheduled_for.isoformat() for run in runs(job)]


@pytest.mark.parametrize("policy", ["skip", "run_all"])
def test_a_slot_that_is_on_time_does_not_wait_behind_a_backlog_of_its_own_function(clock, policy):
    for _ in range(30):
        scheduler.every(hours=1).config(if_missed=policy, misfire_threshold=3600).run("note")
    clock.jump(hours=12)
    with stepping(clock, threads=1) as worker:
        worker.poll()
        timely = scheduler.every(seconds=1).run("note")
        worker.pass_time(seconds=1)
        worker.finish()
        assert [each.job_id for each in worker.poll()] == [timely.job_id]


def test_a_backlog_survives_a_pause_a_stop_a_manual_run_and_a_second_outage(clock, journal, runs_read):
    job = catching_up()
    clock.jump(minutes=10)
    with stepping(clock, threads=1) as worker:
        worker.poll()
        scheduler.pause_job(job.job_id)
        worker.finish()
        assert worker.fill() == []
        for run in runs(job)[1:4]:
            scheduler.gateway.change(lambda caller, run=run: operations.stop_run(caller, run.run_id))
        scheduler.resume_job(job.job_id)
        scheduler.run_now(job.job_id)
    clock.jump(minutes=10)
    clock.advance()
    assert statuses(job) == ["succeeded", *["cancelled"] * 3, *["succeeded"] * 17]
    assert len({entry["run_id"] for entry in journal()}) == len(journal()) == 18
    assert Schedule.objects.values_list("open_runs", "backlog_from").get() == (0, None)


def test_a_backlog_whose_note_is_out_of_date_is_read_whole(clock):
    job = catching_up()
    clock.jump(minutes=10)
    with stepping(clock, threads=1) as worker:
        worker.poll()
        # As a worker of the first release would leave it, which does not know the note.
        Run.objects.filter(sequence__range=(2, 5)).update(status="succeeded", finished_at=clock.now)
        Schedule.objects.update(open_runs=6, stamp=0)
        worker.finish()
    clock.advance()
    assert history(job) == [f"10:{minute:02} succeeded" for minute in range(1, 11)]


def test_a_run_that_usually_takes_long_is_not_called_slow_for_skipping_slots(clock):
    def is_slow_after(seconds):
        for _ in range(seconds // 10):
            worker.pass_time(seconds=10)
            worker.poll()
        flag_slow_runs(worker.engine.transactions, worker.engine.lease.id, worker.engine.executions(), clock.now)
        return Run.objects.running().get().slow_since is not None

    with stepping(clock, threads=2) as worker:
        scheduler.every(seconds=10).config(start_at=clock.now).run("note")
        worker.poll()
        assert not is_slow_after(20)  # It has cost only two slots.
        worker.finish()
        assert not is_slow_after(10 + 200)  # It began after ten seconds, and has run ten times its usual twenty.
        assert is_slow_after(10)
