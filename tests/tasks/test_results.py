"""The contract of django.tasks, on a simulated clock."""

from datetime import datetime, timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import Run, Schedule
from django_chronis.tasks import TaskCancelledError
from tests.tasks.library import NAME, InvalidTask, exceptions, task_backends


def fresh(result):
    result.refresh()
    return result


def test_a_task_is_ready_and_then_has_its_return_value(mill, clock):
    result, enqueued = mill.echo.enqueue((1, b"two")), clock.now
    for each in result, mill.echo.get_result(result.id):
        assert (each.status, each.attempts, each.args, each.task) == ("READY", 0, [[1, "two"]], mill.echo)
        assert (each.enqueued_at, each.started_at, each.finished_at, each.backend) == (enqueued, None, None, "default")
    clock.jump(days=3)
    clock.advance()
    assert (fresh(result).status, result.return_value, result.attempts) == ("SUCCESSFUL", [1, "two"], 1)
    assert (result.started_at, result.last_attempted_at, result.finished_at) == (clock.now,) * 3


def test_async_callers_enqueue_and_read_async_tasks(mill, clock):
    result = async_to_sync(mill.aecho.aenqueue)("rye")
    clock.advance()
    async_to_sync(result.arefresh)()
    assert result.return_value == async_to_sync(mill.aecho.aget_result)(result.id).return_value == "rye"


def test_a_task_rolls_back_with_its_callers_transaction(mill, clock):
    with transaction.atomic():
        result = mill.echo.enqueue()
        transaction.set_rollback(True)
    with pytest.raises(exceptions.TaskResultDoesNotExist):
        result.refresh()


def test_run_after_defers_it_and_is_read_back(mill, clock):
    later = mill.echo.using(run_after=clock.now + timedelta(hours=1), queue_name="vendor", priority=-7)
    result = later.enqueue()
    clock.advance(minutes=59)
    assert (fresh(result).status, mill.echo.get_result(result.id).task) == ("READY", later)
    clock.advance(minutes=1)
    assert fresh(result).started_at == later.run_after


def test_priorities_run_in_their_true_order_around_a_default_job(mill, clock, journal):
    for priority in -6, 100, -100, 1, -5, 11, -1:
        mill.echo.using(priority=priority).enqueue(priority)
    scheduler.once().run(mill.echo, 0)
    clock.advance()
    assert [each["value"] for each in journal("echo")] == [100, 11, 1, 0, -1, -5, -6, -100]


@pytest.mark.parametrize(("how", "kind"), [("value", ValueError), ("exit", SystemExit), ("syntax", SyntaxError)])
def test_a_failure_has_its_class_and_traceback(mill, clock, how, kind):
    result = mill.fail.enqueue(how)
    clock.advance()
    (error,) = fresh(result).errors
    assert (result.status, error.exception_class) == ("FAILED", kind)
    assert "in fail" in error.traceback


def test_every_attempt_is_counted_and_signalled(mill, clock, heard, journal):
    result, began = mill.fail.using(backend="patient").enqueue(), clock.now
    clock.advance()
    assert (fresh(result).status, result.attempts, len(result.errors), result.finished_at) == ("READY", 1, 1, None)
    clock.advance(minutes=1)
    assert (fresh(result).status, result.attempts, len(result.errors)) == ("FAILED", 3, 3)
    assert result.started_at == began < result.last_attempted_at
    started = [("started", "RUNNING", attempt) for attempt in (1, 2, 3)]
    assert heard(result) == [("enqueued", "READY", 0), *started, ("finished", "FAILED", 3)]
    assert [(each["sender"], each["error"]) for each in journal("finished")] == [("ChronisBackend", "ValueError")]


def test_djangos_own_lines_are_logged_at_the_level_that_the_site_asks_for(mill, clock, caplog):
    def states_logged(level):
        caplog.clear()
        with caplog.at_level(level, NAME):
            mill.echo.enqueue()
            mill.fail.enqueue()
            clock.advance()
        return sorted(each.getMessage().rpartition("=")[2] for each in caplog.records if each.name == NAME)

    assert states_logged("INFO") == ["FAILED", "RUNNING", "RUNNING", "SUCCESSFUL"]
    assert states_logged("ERROR") == ["FAILED"]


def test_a_run_that_a_person_repeats_adds_to_the_result(mill, clock):
    result = mill.describe.enqueue(2)
    clock.advance()
    scheduler.retry_run(scheduler.get_runs(result.id)[0].run_id)
    assert fresh(result).status == "READY"
    clock.advance()
    assert (fresh(result).status, result.attempts, len(result.errors)) == ("SUCCESSFUL", 2, 1)


@pytest.mark.parametrize("name", ["set", "nan", "nul", "huge"])
def test_a_value_that_cannot_be_kept_as_it_is_fails_the_task_or_is_refused(mill, clock, name):
    kind = TypeError if name == "set" else InvalidScheduleError
    with pytest.raises(kind):
        mill.echo.enqueue(mill.ODD[name])
    assert not Schedule.objects.filter(task_backend="default").exists()
    result = mill.odd.enqueue(name)
    clock.advance()
    assert [each.exception_class for each in fresh(result).errors] == [kind]


@pytest.mark.parametrize("value", [0, False, "", [], "\\u0000 é" * 50_000], ids=lambda value: repr(value)[:9])
def test_a_return_value_comes_back_unchanged(mill, clock, value):
    result = mill.aecho.enqueue(value)
    clock.advance()
    assert repr(fresh(result).return_value) == repr(value)


@pytest.mark.parametrize("attempts", [0, 1])
def test_a_cancelled_task_has_failed(mill, clock, attempts):
    result = mill.fail.using(retry=1).enqueue()
    if attempts:
        clock.advance()
    scheduler.cancel_job(result.id)
    assert (fresh(result).status, result.attempts) == ("FAILED", attempts)
    assert [each.exception_class for each in result.errors] == [ValueError] * attempts + [TaskCancelledError]


def test_a_task_of_a_paused_queue_runs_when_it_is_resumed(mill, clock):
    scheduler.pause_queue("vendor")
    result = mill.echo.using(queue_name="vendor").enqueue()
    clock.advance(days=1)
    assert fresh(result).status == "READY"
    scheduler.resume_queue("vendor")
    clock.advance()
    assert fresh(result).status == "SUCCESSFUL"


def test_ids_of_other_things_find_no_result(mill, clock):
    result, job = mill.echo.enqueue(), scheduler.every(hours=1).run(mill.echo)
    with pytest.raises(exceptions.TaskResultMismatch):
        mill.fail.get_result(result.id)
    for wrong in "", "a\0", "x" * 999, 7, None, job.job_id:
        with pytest.raises(exceptions.TaskResultDoesNotExist):
            mill.echo.get_result(wrong)


def test_a_stored_path_is_never_imported(mill, clock):
    result = mill.echo.enqueue()
    Run.objects.update(lane="5/default/this.s")
    with pytest.raises(exceptions.TaskResultDoesNotExist, match=r"this\.s, which this process has not imported"):
        task_backends["default"].get_result(result.id)


def test_a_result_whose_run_is_gone_does_not_exist(mill, clock):
    result = mill.echo.enqueue(1)
    clock.advance()
    Run.objects.all().delete()
    with pytest.raises(exceptions.TaskResultDoesNotExist, match="pruned"):
        result.refresh()


@pytest.mark.parametrize(
    "options", [{"priority": 101}, {"queue_name": "nowhere"}, {"run_after": datetime(2030, 1, 1)}, {"retries": 1}]
)
def test_invalid_options_are_refused(mill, options):
    with pytest.raises(InvalidTask):
        mill.echo.using(**options)


@pytest.mark.databases("postgresql")
def test_enqueuing_is_one_statement(mill, clock):
    with CaptureQueriesContext(connection) as queries:
        mill.echo.enqueue(1)
    assert len(queries) == 1


def test_a_first_attempt_reads_neither_attempts_nor_earlier_runs(mill, clock, heard):
    result = mill.describe.enqueue(1)
    with CaptureQueriesContext(connection) as queries:
        clock.advance()
    assert heard(result)[-1] == ("finished", "SUCCESSFUL", 1)
    assert [each for each in queries if "django_chronis_attempt" in each["sql"]] == []
