"""Work that was accepted is not dropped under the default settings, and does not run twice."""

import signal
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import PollingSpan, Run
from django_chronis.schedules.coverage import prune_spans
from django_chronis.testing import simulate
from tests.conftest import START
from tests.history import at, fresh, history, runs, statuses
from tests.processes import wait_until
from tests.worker.stepping import stepping

PAUSES = {
    "job": (lambda job: scheduler.pause_job(job.job_id), lambda job: scheduler.resume_job(job.job_id)),
    "owner": (lambda job: scheduler.pause_owner("ada"), lambda job: scheduler.resume_owner("ada")),
    "queue": (lambda job: scheduler.pause_queue(job.queue), lambda job: scheduler.resume_queue(job.queue)),
}


def test_a_one_shot_runs_however_late_and_a_recurring_job_skips(clock):
    once, hourly = scheduler.once(at("11:00")).run("note"), scheduler.every(hours=1).run("note")
    strict = scheduler.once(at("11:00")).config(if_missed="skip").run("note")
    rule = scheduler.once(at("11:00")).emit({})
    clock.jump(minutes=61, seconds=5)
    clock.advance()
    assert [statuses(job) for job in (once, hourly, strict, rule)] == [["succeeded"], *[["missed"]] * 3]


def test_the_sites_if_missed_decides_for_one_shots_too(clock, settings):
    settings.CHRONIS = {"IF_MISSED": "skip"}
    assert scheduler.once(at("11:00")).run("note").if_missed == "skip"


def test_the_default_policy_follows_the_timing_and_a_chosen_one_stays(clock):
    plain, chosen = (scheduler.once(at("11:00")).config(if_missed=each).run("note") for each in (None, "run_all"))
    assert [scheduler.update_job(job.job_id, cron="0 9 * * *").if_missed for job in (plain, chosen)] == [
        "skip",
        "run_all",
    ]
    assert scheduler.update_job(plain.job_id, when=at("12:00")).if_missed == "run_once"
    assert scheduler.update_job(chosen.job_id, when=at("12:00"), if_missed=None).if_missed == "run_once"
    assert [job.if_missed for job in scheduler.create_many([scheduler.once().prepare("note")] * 2)] == ["run_once"] * 2


@pytest.mark.parametrize("pause", PAUSES)
def test_a_one_shot_whose_time_passes_in_a_pause_runs_afterwards(clock, pause):
    job = scheduler.once(at("10:01")).config(owner="ada").run("note")
    PAUSES[pause][0](job)
    clock.advance(minutes=6)
    assert statuses(job) == []
    PAUSES[pause][1](job)
    clock.advance()
    assert statuses(job) == ["succeeded"]


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_a_slot_that_came_while_a_worker_was_up_outlives_that_worker(clock, ending):
    strict = scheduler.config(if_missed="skip", misfire_threshold=5)
    seen, unseen = strict.once(at("10:01")).run("note"), strict.once(at("10:03")).run("note")
    each_minute = strict.every(minutes=1).run("note")
    with stepping(clock, threads=1) as worker:
        worker.pass_time(seconds=30)
        for _ in range(3):
            worker.pass_time(seconds=20)
        if ending == "stop":
            worker.engine.lease.leave(keep_row=True)
    clock.jump(minutes=9)
    prune_spans(scheduler.gateway.caller().store, clock.now)
    clock.advance()
    assert (statuses(seen), statuses(unseen)) == (["succeeded"], ["missed"])
    assert history(each_minute) == ["10:01 succeeded", "10:02 missed x9"]
    prune_spans(scheduler.gateway.caller().store, clock.now)
    assert not PollingSpan.objects.filter(until__lt=clock.now).exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_backlog_that_a_real_worker_leaves_is_not_missed(site, journal, number):
    first = site.worker("--concurrency", "1")
    due = timezone.now() + timedelta(seconds=0.5)
    strict = scheduler.once(due).config(if_missed="skip", misfire_threshold=0)
    jobs = scheduler.create_many([strict.prepare("wait", seconds=0.2, gate="never")] + [strict.prepare("note")] * 30)
    wait_until(lambda: journal("start"))
    first.send(number)
    first.wait()
    site.worker()
    wait_until(lambda: all(fresh(job).last_run_status for job in jobs[1:]))
    assert "missed" not in {fresh(job).last_run_status for job in jobs}


@pytest.mark.parametrize("pause", PAUSES)
@pytest.mark.parametrize("is_stored", [True, False])
def test_what_waited_when_a_pause_began_waits_when_it_ends(db, settings, pause, is_stored):
    settings.CHRONIS = {"QUEUES": {"vendor": {"RATE": "1/hour"}}}
    with simulate(START) as clock:
        strict = scheduler.config(queue="vendor", if_missed="skip")
        strict.once().run("note")
        clock.advance()
        waiting = [strict.config(owner="ada").once(at("10:01")).run("note") for _ in range(3)]
        clock.advance(minutes=1, seconds=5 if is_stored else 0.5)
        assert Run.objects.filter(status="pending").count() == (3 if is_stored else 0)
        for job in waiting:
            PAUSES[pause][0](job)
        clock.advance(minutes=10)
        for job in waiting:
            PAUSES[pause][1](job)
        clock.advance(hours=3)
    assert [statuses(job) for job in waiting] == [["succeeded"]] * 3


@pytest.fixture
def put_off(clock):
    """A one-shot that has saved a checkpoint and waits for three days."""
    from django_chronis import RetryLater, current_run

    @scheduler.function("later")
    def later():
        if (checkpoint := current_run().checkpoint) is None:
            current_run().save_checkpoint("page 7")
            raise RetryLater(after="3d")
        return checkpoint

    job = scheduler.once().run("later")
    clock.advance()
    return job


def test_run_now_moves_the_run_that_a_one_shot_has_waiting(clock, put_off):
    scheduler.pause_job(put_off.job_id)
    assert scheduler.run_now(put_off.job_id).run_id == runs(put_off)[0].run_id
    clock.advance(days=4)
    assert [(run.result, run.finished_at) for run in runs(put_off)] == [("page 7", at("10:00"))]


@pytest.mark.parametrize("when", ["12:00", "01-09 12:00"])
def test_a_new_time_moves_the_run_that_a_one_shot_has_waiting(clock, put_off, when):
    scheduler.update_job(put_off.job_id, when=at(when))
    clock.advance(days=9)
    assert [(run.result, run.finished_at) for run in runs(put_off)] == [("page 7", at(when))]
    assert fresh(put_off).status == "completed"


def test_a_first_retry_delay_is_never_cut(clock, journal, recwarn):
    job = scheduler.once().config(retry=2, retry_delay="6h").run("fail")
    for hours, calls in (5.9, 1), (0.1, 2), (5.9, 2), (0.1, 3):
        clock.advance(hours=hours)
        assert len(journal("call")) == calls
    assert (statuses(job), list(recwarn)) == (["failed"], [])


def test_changes_work_with_autocommit_off(transactional_db):
    transaction.set_autocommit(False)
    try:
        scheduler.once().config(job_id="undone").run("note")
        transaction.rollback()
        scheduler.run_now(scheduler.every(hours=1).config(job_id="kept").run("note").job_id)
        scheduler.cancel_job("kept")
        transaction.commit()
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)
    assert (scheduler.get_job("undone"), statuses("kept")) == (None, ["cancelled"])


def test_a_job_may_choose_to_run_again_when_its_worker_is_lost(site, journal):
    once = scheduler.once(timezone.now())
    again, plain = once.config(on_lost="retry").run("wait"), once.run("wait")
    first = site.worker(SHUTDOWN_TIMEOUT=0)
    wait_until(lambda: len(journal("start")) == 2)
    first.stop()
    journal.open("go")
    site.once()
    assert [(run.status, run.attempt) for job in (again, plain) for run in runs(job)] == [("succeeded", 2), ("lost", 1)]
