"""A task is one run with no schedule, and its id works wherever a job's does."""

import threading
from contextlib import suppress
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import connection, connections, transaction

from django_chronis import InvalidJobStateError, InvalidScheduleError, operations, scheduler
from django_chronis.models import Change, Run, Schedule
from django_chronis.tasks import aenqueue_many, enqueue_many
from django_chronis.testing import simulate
from django_chronis.worker import callback_queue as callbacks
from django_chronis.worker import claim
from django_chronis.worker import finish as completer
from tests.conftest import START
from tests.history import at, runs, statuses
from tests.queries import queries_of
from tests.worker.stepping import stepping


def read(result):
    result.refresh()
    return result


def test_a_task_is_one_insert_and_two_updates_of_one_row(mill, clock):
    def live():
        mill.echo.enqueue(7)
        clock.advance()

    tables = "chronis_run", "chronis_schedule", "chronis_change"
    writes = [
        sql.split()[0] for sql in (each.removeprefix("1 times: ") for each in queries_of(live)) if is_write(sql, tables)
    ]
    assert writes == ["INSERT", "UPDATE", "UPDATE"]
    assert (Run.objects.count(), Schedule.objects.count(), Change.objects.count()) == (1, 0, 0)


def is_write(sql, tables):
    target = sql.partition(" SET ")[0].partition("(")[0]
    return sql.startswith(("INSERT", "UPDATE")) and "id = -1" not in sql and any(each in target for each in tables)


def test_its_id_serves_for_reading_and_explaining(mill, clock):
    result = mill.echo.using(queue_name="vendor", retry=2, owner=7, run_after=at("11:00")).enqueue("oats")
    job = scheduler.get_job(result.id)
    assert (job.status, job.function, job.args, job.queue) == ("scheduled", mill.echo.module_path, ["oats"], "vendor")
    assert (job.max_retries, job.owner, job.next_run_time, job.on_lost) == (2, "7", at("11:00"), "retry")
    assert scheduler.explain(result.id).message == "It is due at 2027-01-04 11:00:00+00:00."
    for filters in {}, {"owner": 7}, {"function": job.function}, {"status": "scheduled"}, {"job_id": result.id}:
        assert scheduler.query_jobs(filters) == [job]
    for filters in {"owner": 8}, {"function": "echo"}, {"status": "paused"}, {"kind": "rule"}, {"metadata": {"a": 1}}:
        assert scheduler.query_jobs(filters) == []
    clock.advance(hours=1)
    assert (scheduler.get_job(result.id).status, runs(result.id)[0].result) == ("completed", "oats")
    assert scheduler.explain(result.id).code == "completed"


def test_cancelling_it_and_running_it_again_need_no_schedule(mill, clock):
    result = mill.fail.using(retry=1, retry_delay=1).enqueue()
    assert scheduler.cancel_job(result.id).status == "cancelled"
    for attempts in 2, 4:
        scheduler.retry_run(result.id)
        with pytest.raises(InvalidJobStateError, match="is pending"):
            scheduler.retry_run(result.id)
        clock.advance(minutes=1)
        assert (read(result).status, result.attempts, len(result.errors)) == ("FAILED", attempts, attempts)
    assert not Schedule.objects.exists()
    assert (scheduler.delete_job(result.id), scheduler.get_job(result.id)) == (True, None)


def test_one_that_is_cancelled_under_way_is_not_tried_again(mill, clock):
    result = mill.fail.using(retry=3).enqueue()
    with stepping(clock, threads=1) as worker:
        worker.poll()
        scheduler.cancel_job(result.id)
        worker.finish()
    assert (statuses(result.id), read(result).attempts) == (["failed"], 1)


@pytest.mark.parametrize("begun", ["not yet", "is running", "waits for a retry"])
def test_an_edit_gives_it_a_schedule_and_it_stays_the_same_result(mill, clock, begun):
    result = mill.describe.using(retry=1, retry_delay=60).enqueue(2)
    with stepping(clock, threads=1) as worker:
        if begun != "not yet":
            worker.poll()
        if begun == "waits for a retry":
            worker.finish()
        assert scheduler.pause_job(result.id)
        worker.finish()
    clock.advance(hours=1)
    assert (read(result).status, scheduler.get_job(result.id).status) == ("READY", "paused")
    scheduler.resume_job(result.id)
    clock.advance(minutes=2)
    assert (read(result).status, result.attempts, result.return_value[0]) == ("SUCCESSFUL", 2, result.id)


def test_a_refused_edit_leaves_it_as_it_was(mill, clock):
    result = mill.echo.enqueue()
    with pytest.raises(InvalidScheduleError):
        scheduler.update_job(result.id, retry=-1)
    assert (Schedule.objects.count(), Run.objects.get().id) == (0, result.id)


def test_the_id_of_any_one_shot_job_on_a_task_has_a_result(mill, clock):
    job = scheduler.once().config(job_id="mine").run(mill.echo, "rye")
    assert mill.echo.get_result(job.job_id).status == "READY"
    clock.advance()
    assert mill.echo.get_result("mine").return_value == "rye"


def test_the_pauses_of_its_queue_and_its_owner_hold_it(mill, clock):
    first = mill.echo.using(owner="ada").enqueue()
    assert (scheduler.pause_queue("default"), scheduler.pause_owner("ada")) == (1, 1)
    second = mill.echo.using(owner="ada").enqueue()
    for resume in lambda: scheduler.resume_queue("default"), lambda: scheduler.resume_owner("ada"):
        clock.advance(hours=1)
        assert {(scheduler.get_job(each.id).status, scheduler.explain(each.id).code) for each in (first, second)} == {
            ("paused", "paused")
        }
        assert operations.health(scheduler.gateway.caller().store).healthy
        assert resume() == 2
    clock.advance()
    assert [read(each).status for each in (first, second)] == ["SUCCESSFUL"] * 2


@pytest.mark.databases("postgresql", "mysql")
def test_a_resume_while_its_transaction_is_open_does_not_strand_it(mill, transactional_db):
    def resume():
        scheduler.resume_queue("default")
        connections.close_all()

    with simulate(START) as clock:
        scheduler.pause_queue("default")
        with transaction.atomic():
            result = mill.echo.enqueue()
            other = threading.Thread(target=resume)
            other.start()
            other.join()
        clock.advance()
    assert read(result).status == "SUCCESSFUL"


def test_erasing_its_owner_deletes_it(mill, clock):
    mill.echo.using(owner="ada").enqueue()
    clock.advance()
    mill.echo.using(owner="ada").enqueue()
    kept = mill.echo.using(owner="bob").enqueue()
    assert (scheduler.delete_owner("ada"), Run.objects.get().id) == (2, kept.id)


def test_damaged_options_fail_that_task_and_no_other(mill, clock):
    damaged, sound = mill.echo.enqueue(), mill.echo.enqueue()
    Run.objects.filter(id=damaged.id).update(options_json='{"max_retries": "many"}')
    clock.advance()
    assert (read(damaged).status, read(sound).status) == ("FAILED", "SUCCESSFUL")
    assert "Its max_retries is 'many'" in runs(damaged.id)[0].error


def test_many_are_stored_together_and_their_results_come_in_order(mill, clock, heard):
    later = mill.aecho.using(run_after=clock.now + timedelta(hours=1))
    results = enqueue_many((later if number % 2 else mill.echo).prepare(number) for number in range(1, 7))
    assert [(each.status, each.args) for each in results] == [("READY", [number]) for number in range(1, 7)]
    assert heard(results[0]) == [("enqueued", "READY", 0)]
    clock.advance()
    assert [read(each).status for each in results] == ["READY", "SUCCESSFUL"] * 3
    clock.advance(hours=1)
    assert [read(each).return_value for each in results] == [1, 2, 3, 4, 5, 6]
    assert (enqueue_many([]), len(async_to_sync(aenqueue_many)([mill.echo.prepare()]))) == ([], 1)


def test_one_bad_item_among_many_stores_none_and_is_named(mill, clock):
    for bad, error in (
        (mill.echo.prepare(object()), TypeError),
        (mill.echo.using(retry=-1).prepare(), InvalidScheduleError),
        (mill.echo, InvalidScheduleError),
    ):
        with pytest.raises(error, match="Item 2"):
            enqueue_many([mill.echo.prepare(), mill.echo.prepare(), bad])
    assert not Run.objects.exists()


@pytest.mark.parametrize("scheduled", [False, True])
def test_a_claim_makes_as_many_queries_for_sixty_functions_as_for_one(mill, clock, scheduled):
    def claim_of(functions):
        for number in range(360):
            name = f"f{number % functions}"
            scheduler.register_job_function(name, mill.echo)
            if scheduled:
                scheduler.once().run(name)
            else:
                operations.enqueue(
                    scheduler.gateway.caller(), operations.Request("default", {"function": name}, None, None)
                )
        with stepping(clock, threads=120) as worker:
            worker.engine.lease.polled(clock.now)
            count = len(queries_of(worker.poll))
            assert Run.objects.running().count() == 120
            worker.finish()
        clock.advance(seconds=1)
        return count

    assert claim_of(60) == claim_of(1)


def test_a_claim_reads_only_so_many_bytes(mill, clock, monkeypatch):
    monkeypatch.setattr(claim, "BATCH_BYTES", 25_000)
    enqueue_many(mill.echo.prepare("x" * 10_000) for _ in range(8))
    with stepping(clock, threads=20) as worker:
        assert [len(worker.poll()) for _ in range(3)] == [3, 3, 2]


def test_outcomes_are_stored_so_many_bytes_at_a_time_and_fewer_after_a_cut(mill, clock, monkeypatch):
    monkeypatch.setattr(completer, "BATCH_BYTES", 170_000)
    enqueue_many(mill.echo.prepare("x" * 10_000) for _ in range(12))
    finish, sizes = completer.finish, []

    def cut_if_large(unit, batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise connection.Database.OperationalError("The connection was cut.")
        return finish(unit, batch)

    monkeypatch.setattr(completer, "finish", cut_if_large)
    with stepping(clock, threads=20) as worker:
        worker.poll()
        worker.call_all()
        while worker.engine.completions:
            with suppress(connection.Database.OperationalError):
                worker.engine.completer.store_batch()
    assert sizes[0] == 8
    assert Run.objects.filter(status="succeeded").count() == 12


def test_callbacks_that_pile_up_hold_back_their_own_lane_and_no_other(mill, clock, monkeypatch):
    monkeypatch.setattr(callbacks, "_MOST_BYTES", 20_000)
    enqueue_many(mill.echo.using(on_success="succeeded").prepare() for _ in range(9))
    with stepping(clock, threads=3, holding=("job", "callback")) as worker:
        worker.poll()
        worker.finish()
        mill.fail.enqueue()
        assert [each.function for each in worker.fill()] == [mill.fail.module_path]
        worker.finish()
        assert len(worker.fill()) == 3
