"""A task runs again when its worker went away, and for no other reason than that or its `retry`."""

import signal

import pytest
from django.db import transaction

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.errors import WorkerLost
from django_chronis.worker.maintenance import Maintenance
from tests.processes import wait_until
from tests.tasks.settings import TASKS
from tests.worker.stepping import stepping

ENV = {"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"}


def state(result):
    result.refresh()
    return result.status, result.attempts


def test_a_clean_stop_costs_a_task_nothing_however_often(mill, site, journal):
    result = mill.wait.using(retry=1, retry_delay=0).enqueue(then_fail=1)
    for stops in range(1, 6):
        worker = site.worker(env=ENV, SHUTDOWN_TIMEOUT=0)
        wait_until(lambda stops=stops: len(journal("start")) == stops)
        worker.stop()
        assert state(result) == ("READY", stops)
    journal.open("go")
    site.worker(env=ENV)
    wait_until(lambda: state(result) == ("SUCCESSFUL", 7))
    assert [each.exception_class for each in result.errors] == [WorkerLost] * 5 + [ValueError]


def test_after_a_crash_it_runs_again_in_a_child_unless_it_must_start_at_most_once(mill, site, journal):
    again, once = mill.wait.enqueue(), mill.wait.using(on_lost="fail").enqueue()
    first = site.worker(env=ENV, LEASE=2)
    wait_until(lambda: len(journal("start")) == 2)
    first.send(signal.SIGKILL)
    first.wait()
    journal.open("go")
    second = site.worker(env=ENV, LEASE=2)
    wait_until(lambda: [state(again), state(once)] == [("SUCCESSFUL", 2), ("FAILED", 1)])
    assert again.return_value not in (first.pid, second.pid)


def test_only_the_task_that_kills_its_process_fails(mill, site):
    others, culprit = [mill.outlast.enqueue() for _ in range(10)], mill.kill.enqueue(beside=10)
    assert site.start("run_scheduler", "--skip-checks", env=ENV, LEASE=4).wait() == -signal.SIGKILL
    site.worker(env=ENV)
    wait_until(lambda: [state(each) for each in (culprit, *others)] == [("FAILED", 2)] + [("SUCCESSFUL", 2)] * 10)


def test_a_task_that_takes_its_worker_along_even_from_a_child_has_its_last_attempt_alone(mill, clock):
    results = [mill.echo.enqueue(number) for number in range(11)]
    culprit, crashes = results[5], 0
    with stepping(clock, threads=20) as survivor:
        while not all(each.refresh() or each.is_finished for each in results):
            with stepping(clock, threads=20) as worker:
                while (started := worker.fill()) and culprit.id not in [each.job_id for each in started]:
                    worker.finish()
            crashes += bool(started)
            survivor.pass_time(seconds=31)
            Maintenance(survivor.engine).recover()
            survivor.finish()
    assert (crashes, state(culprit)) == (4, ("FAILED", 4))
    assert [state(each) for each in results if each is not culprit] == [("SUCCESSFUL", 4)] * 10


def test_the_backend_sets_the_default_and_a_schedule_on_a_task_starts_at_most_once(mill, clock, settings):
    assert scheduler.get_job(mill.echo.enqueue().id).on_lost == "retry"
    assert scheduler.every(hours=1).run(mill.echo).on_lost == "fail"
    with pytest.raises(InvalidScheduleError, match="on_lost"):
        mill.echo.using(on_lost="again").enqueue()
    settings.TASKS = {"default": {**TASKS["default"], "OPTIONS": {"ON_LOST": "fail"}}}
    assert scheduler.get_job(mill.echo.enqueue().id).on_lost == "fail"


def test_keys_become_text(mill, clock):
    sent = mill.echo.enqueue({7: [{None: 1, 2.5: 2, True: 3}]})
    returned = mill.odd.using(retry=2, retry_delay=0).enqueue("key")
    clock.advance()
    assert [state(sent), state(returned)] == [("SUCCESSFUL", 1)] * 2
    assert [sent.return_value] == sent.args == [{"7": [{"null": 1, "2.5": 2, "true": 3}]}]
    assert returned.return_value == {"1": 2}
    with pytest.raises(InvalidScheduleError, match="two keys that are the same as text"):
        mill.echo.enqueue({7: "a", "7": "b"})


@pytest.mark.parametrize("name", ["date", "set", "nan", "nul", "huge"])
def test_a_result_that_cannot_be_stored_is_no_reason_to_run_again(mill, clock, name):
    result = mill.odd.using(retry=2, retry_delay=0).enqueue(name)
    clock.advance(hours=1)
    assert state(result) == ("FAILED", 1)


def test_enqueue_works_with_autocommit_off(mill, transactional_db):
    transaction.set_autocommit(False)
    try:
        undone = mill.echo.enqueue()
        transaction.rollback()
        kept = mill.echo.enqueue()
        transaction.commit()
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)
    assert (scheduler.get_job(undone.id), state(kept)) == (None, ("READY", 0))
