import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import Run
from django_chronis.tasks import enqueue_many
from tests.history import at
from tests.processes import wait_until
from tests.worker.stepping import stepping

ENV = {"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"}


def echoed(journal):
    return [each["value"] for each in journal("echo")]


def test_a_second_enqueue_returns_the_first_result_and_changes_nothing(mill, clock, journal, heard):
    task = mill.echo.using(unique="page:1")
    first, second = task.enqueue("old"), task.enqueue("new")
    others = enqueue_many(
        [
            task.prepare("third"),
            mill.echo.using(unique="page:2").prepare("other"),
            mill.aecho.using(unique="page:1").prepare(1),
        ]
    )
    assert (second.id, second.args, others[0].id, Run.objects.count()) == (first.id, ["old"], first.id, 3)
    assert heard(first) == [("enqueued", "READY", 0)]
    clock.advance()
    assert (sorted(echoed(journal)), task.enqueue().id != first.id) == (["old", "other"], True)


def test_one_that_is_running_does_not_count_and_its_successor_waits_for_its_end(mill, clock, journal):
    task = mill.echo.using(unique="k")
    first = task.enqueue("first")
    with stepping(clock, threads=5) as worker:
        worker.fill()
        second = task.enqueue("second")
        assert (second.id != first.id, worker.fill(), task.enqueue().id) == (True, [], second.id)
        assert f"waits for {first.id}" in scheduler.explain(second.id).message
        worker.finish()
    clock.advance(seconds=1)
    assert echoed(journal) == ["first", "second"]


def test_a_retry_and_a_successor_both_run_in_their_order(mill, clock, journal):
    task = mill.describe.using(unique="k", retry=1)
    first = task.enqueue(2)
    with stepping(clock, threads=5) as worker:
        worker.fill()
        second = task.enqueue(0)
        worker.finish()
    clock.advance(minutes=2)
    assert (first.join().status, first.attempts, second.join().status) == ("SUCCESSFUL", 2, "SUCCESSFUL")
    assert second.started_at >= first.finished_at == at("10:01")


@pytest.mark.parametrize("ending", ["cancel_job", "stop_job", "delete_job", "delete_owner", "expire", "pause_job"])
def test_a_key_is_never_stuck(mill, clock, ending):
    task = mill.echo.using(unique="k", debounce="1h")
    first = task.using(owner="ada", expires=at("10:01")).enqueue()
    if ending != "expire":
        getattr(scheduler, ending)("ada" if ending == "delete_owner" else first.id)
    clock.advance(minutes=2 if ending == "expire" else 0)
    second = task.enqueue()
    clock.advance(hours=1)
    assert (second.id != first.id, second.join(0).status) == (True, "SUCCESSFUL")


@pytest.mark.parametrize(("max_wait", "start", "value"), [(None, "10:00:50", 12), (10, "10:00:10", 2)])
def test_debounced_calls_that_never_pause_run_by_max_wait_with_the_latest_arguments(
    mill, clock, max_wait, start, value
):
    results = []
    for number in range(14):
        results.append(mill.echo.using(unique="k", debounce=5, max_wait=max_wait).enqueue(number))
        clock.advance(seconds=4)
    assert (results[0].join().started_at, results[0].return_value) == (at(start), value)


@pytest.mark.parametrize(
    "options",
    [
        {"debounce": 5},
        {"unique": "k", "max_wait": 5},
        {"unique": "k", "job_id": "j"},
        {"unique": True},
        {"unique": " "},
    ],
)
def test_options_that_mean_nothing_together_are_refused(mill, db, options):
    with pytest.raises(InvalidScheduleError):
        mill.echo.using(**options).enqueue()
    assert not Run.objects.exists()


def enqueue_elsewhere(task):
    try:
        return task.enqueue("second")
    finally:
        connection.close()


def wait_until_one_is_blocked():
    queries = {
        "postgresql": "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))",
        "mysql": "SELECT count(*) FROM information_schema.processlist "
        "WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%unique_key%'",
    }
    with connection.cursor() as cursor:
        wait_until(
            lambda: (
                connection.vendor not in queries
                or (cursor.execute(queries[connection.vendor]), cursor.fetchone()[0])[1]
            )
        )


@pytest.mark.parametrize("commits", [True, False])
def test_two_open_transactions_leave_one_task(mill, transactional_db, commits):
    task = mill.echo.using(unique="k")
    with ThreadPoolExecutor(1) as other:
        with transaction.atomic():
            first, second = task.enqueue("first"), other.submit(enqueue_elsewhere, task)
            wait_until_one_is_blocked()
            transaction.set_rollback(not commits)
        run = second.result(30)
    assert (Run.objects.get().id, run.id == first.id, run.args) == (run.id, commits, ["first" if commits else "second"])


@pytest.mark.databases("postgresql", "mysql")
def test_the_task_that_an_enqueue_returns_starts_only_after_the_callers_commit(mill, site, journal):
    task = mill.echo.using(unique="k")
    first = task.enqueue("unique")
    mill.echo.enqueue("behind it")
    with transaction.atomic():
        assert task.enqueue().id == first.id
        site.start("run_scheduler", "--skip-checks", env=ENV)
        assert wait_until(lambda: echoed(journal)) == ["behind it"]
    assert first.join(60).status == "SUCCESSFUL"


def test_the_key_outlives_a_killed_worker_and_its_successor_runs(mill, site, journal):
    task = mill.wait.using(unique="k")
    first, worker = task.enqueue(), site.worker(env=ENV, LEASE=2)
    wait_until(lambda: journal("start"))
    second = task.enqueue()
    worker.send(signal.SIGKILL)
    worker.wait()
    journal.open("go")
    site.worker(env=ENV, LEASE=2)
    assert (second.join(60).status, first.join(0).status) == ("SUCCESSFUL", "SUCCESSFUL")
    assert [each["run_id"] for each in journal("start")] == [first.id, first.id, second.id]
