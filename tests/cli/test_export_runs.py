"""An export carries all that is still to happen."""

import json

import pytest

from django_chronis import InvalidScheduleError, RetryLater, current_run, scheduler
from django_chronis.cli import store_commands as whole_store
from django_chronis.errors import SchedulerError
from django_chronis.models import Attempt, Owner, QueuePause, Run, Schedule, Worker
from django_chronis.transfer import export as exporting
from tests.cli.exports import RULE, ndjson
from tests.history import at, fresh, history, runs
from tests.processes import wait_until
from tests.tasks.conftest import mill

__all__ = ["mill"]

RUN = {"run_id": "run_1", "scheduled_for": "2027-01-04T09:00:00Z"}


@pytest.fixture
def move(clock, chronis, cli):
    """Export, empty the site, and import again by way of a standalone store, after so much time."""

    def move(**later):
        exported = chronis.run("export").stdout
        cli("import", stdin=exported.encode())
        for line in map(json.loads, exported.splitlines()):
            if "id" in line:
                scheduler.delete_job(line["id"])
        Run.objects.alone().delete()
        QueuePause.objects.all().delete()
        Owner.objects.all().delete()
        clock.jump(**later)
        chronis("import", stdin=cli.run("export").stdout.encode())

    return move


def test_a_task_that_waits_for_a_retry_keeps_its_attempts_and_its_time(mill, clock, move):
    result = mill.describe.using(retry=2, retry_delay=600).enqueue(3)
    clock.advance(minutes=15)
    before = runs(result.id), mill.describe.get_result(result.id).errors
    move()
    assert (runs(result.id), mill.describe.get_result(result.id).errors) == before
    clock.advance(minutes=10)
    assert mill.describe.get_result(result.id).status == "READY"
    clock.advance(minutes=10)
    result.refresh()
    assert (result.status, result.attempts, len(result.errors)) == ("SUCCESSFUL", 3, 2)


def test_a_run_that_was_put_off_goes_on_from_its_checkpoint_and_the_last_success(clock, move):
    def crawl():
        run = current_run()
        if run.last_success and not run.checkpoint:
            run.save_checkpoint({"page": "물"})
            run.progress(1, 2, "odd \0 text")
            raise RetryLater(after="30m")
        return [run.checkpoint, str(run.last_success), run.attempt]

    scheduler.register_job_function("crawl", crawl)
    job = scheduler.on(minute=0).run("crawl")
    clock.advance(hours=2)
    before = runs(job)[-1]
    move()
    assert runs(job) == [before]
    clock.advance(minutes=30)
    assert [run.result for run in runs(job)] == [[{"page": "물"}, "2027-01-04 11:00:00+00:00", 1]]


def test_a_snoozed_retry_comes_at_the_end_of_its_snooze(clock, move):
    job = scheduler.once().config(retry=1, retry_delay=600).run("fail", times=1)
    clock.advance()
    before = scheduler.snooze_job(job.job_id, until=at("15:00"))
    move()
    assert fresh(job) == before
    clock.advance(days=1)
    assert [(run.status, run.attempt, run.started_at) for run in runs(job)] == [("succeeded", 2, at("15:00"))]


def test_manual_and_backfill_runs_keep_their_order_and_use_up_no_slot(clock, move, journal):
    job = scheduler.on(minute=0).config(max_runs=1).run("note")
    scheduler.backfill(job.job_id, at("03:00"), at("07:00"))
    scheduler.run_now(job.job_id)
    ids = [run.run_id for run in runs(job)]
    move()
    assert scheduler.backfill(job.job_id, at("03:00"), at("07:00")) == 0
    clock.advance(hours=2)
    assert history(job) == [f"{hour:02}:00 succeeded" for hour in (3, 4, 5, 6, 7, 10, 11)]
    assert [each["run_id"] for each in journal()][:6] == [ids[-1], *ids[:-1]]


def test_a_backfill_after_an_import_knows_that_it_lacks_the_successes(clock, move):
    job = scheduler.on(minute=0).run("note")
    clock.advance(hours=2)
    move()
    with pytest.raises(InvalidScheduleError, match="may have succeeded already"):
        scheduler.backfill(job.job_id, at("11:00"), at("12:00"))


def test_an_undelivered_event_comes_once_as_it_was_written(clock, move):
    rule = scheduler.once("2027-02-01T00:00Z").emit({"text": "🌱"})
    event = scheduler.run_now(rule.job_id).event
    move(hours=3)
    clock.advance(days=40)
    assert (clock.events, fresh(rule).status) == ([event], "completed")


def test_a_run_under_way_is_recovered_even_while_its_worker_lives_here(site, journal, chronis):
    jobs = [scheduler.once().config(retry=retry, retry_delay=0).run("wait") for retry in (0, 1)]
    site.worker()
    wait_until(lambda: len(journal(what="start")) == 2)
    exported = chronis.run("export").stdout
    journal.open("go")
    wait_until(lambda: all(fresh(job).status == "completed" for job in jobs))
    for job in jobs:
        scheduler.delete_job(job.job_id)
    chronis("import", stdin=exported.encode())
    wait_until(lambda: [fresh(job).status for job in jobs] == ["failed", "completed"])
    assert [(run.status, run.attempt) for job in jobs for run in runs(job)] == [("lost", 1), ("succeeded", 2)]
    assert len(journal(what="start")) == 3


def test_a_run_that_was_only_reserved_has_lost_no_attempt(clock, move):
    job = scheduler.every(days=1).run("note")
    scheduler.run_now(job.job_id)
    Worker.objects.update(started_through=1)
    Run.objects.update(status="running", attempt=1, ticket=2, worker=Worker.objects.get().id, started_at=clock.now)
    move()
    clock.advance()
    assert [(run.status, run.attempt) for run in runs(job)] == [("succeeded", 1)]


def test_a_slot_that_fires_during_the_export_is_not_in_it_twice(clock, move, monkeypatch):
    job = scheduler.on(minute=0).config(retry=1, retry_delay=3600, overlap="allow").run("fail", times=1)
    clock.advance(minutes=119)
    read_runs = exporting._run_entries

    def after_the_next_slot(*arguments):
        monkeypatch.undo()
        clock.advance(minutes=1)
        return read_runs(*arguments)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(exporting, "_run_entries", after_the_next_slot)
        move()
    clock.advance(minutes=1)
    assert [run.scheduled_for for run in runs(job)].count(at("12:00")) == 1


def test_a_paused_queue_and_a_paused_owner_hold_later_work_too(clock, move, journal):
    scheduler.pause_queue("vendor")
    scheduler.pause_owner("ada")
    move()
    for option in {"queue": "vendor"}, {"owner": "ada"}:
        scheduler.once().config(if_missed="run_once", **option).run("note")
    clock.advance(hours=1)
    assert journal() == []
    scheduler.resume_queue("vendor")
    scheduler.resume_owner("ada")
    clock.advance()
    assert len(journal()) == 2


@pytest.mark.parametrize("queue", ["vendor", "*"])
@pytest.mark.parametrize("hours_on_the_way", [0, 3])
def test_no_slot_of_a_queues_pause_is_caught_up(clock, move, queue, hours_on_the_way):
    job = scheduler.on(minute=0).config(queue="vendor", if_missed="run_all").run("note")
    scheduler.pause_queue(queue, until=at("14:30"))
    clock.advance(hours=2, minutes=10)
    move(hours=hours_on_the_way)
    clock.advance(hours=3 - hours_on_the_way)
    assert history(job) == ["11:00 skipped x4", "15:00 succeeded"]


@pytest.mark.parametrize(("here", "there"), [("11:30", "13:30"), ("13:30", "11:30"), ("13:30", "09:30")])
def test_of_two_pauses_of_a_queue_the_longer_holds(clock, chronis, here, there):
    job = scheduler.on(minute=0).run("note")
    scheduler.pause_queue("default", until=at(here))
    pause = {"format": 3, "paused_queue": "default", "paused_at": "2027-01-04T09:00Z", "paused_until": str(at(there))}
    assert chronis.run("import", stdin=ndjson(pause).encode()).stderr == ""
    clock.advance(hours=4)
    assert history(job) == ["11:00 skipped x3", "14:00 succeeded"]


@pytest.mark.parametrize("option", [{"slow_after": 90}, {"on_failure": "failed"}, {"lock": "ledger"}])
def test_an_option_that_was_cleared_does_not_come_back_from_the_task(mill, clock, move, option):
    scheduler.gateway.registry.add_task(task := mill.echo.using(**option))
    scheduler.register_job_function("echo", task)
    job = scheduler.every(hours=1).run("echo")
    assert option.items() <= vars(job).items()
    cleared = scheduler.update_job(job.job_id, **dict.fromkeys(option))
    move()
    assert fresh(job) == cleared


@pytest.mark.parametrize("line", [RULE | {"runs": [RUN]}, {"format": 3, "trigger_args": {"hours": 1}}])
def test_a_second_import_doubles_nothing(clock, chronis, line):
    text = ndjson({"format": 3, "paused_owner": "ada"}, line).encode()
    chronis("import", stdin=text)
    scheduler.resume_owner("ada")
    before = chronis.lines("export")
    assert "in the store already" in chronis.refusal("import", stdin=text)
    assert chronis.lines("export") == before


def test_an_export_that_fails_midway_prints_nothing(clock, chronis, monkeypatch):
    def cut_off(caller):
        yield RULE
        raise SchedulerError("The database went away.")

    monkeypatch.setattr(whole_store, "export_records", cut_off)
    assert "went away" in chronis.refusal("export")


@pytest.mark.once
def test_an_empty_export_says_so(cli):
    assert "The store is empty" in cli.run("export").stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (RULE | {"runs": [RUN]}, "the run 'run_1' is in the store already, or earlier"),
        (RULE | {"runs": {}}, "a list of objects"),
        (RULE | {"runs": [{"run_id": "r"}]}, "scheduled_for is None"),
        (RULE | {"runs": [RUN | {"run_id": "r" * 65}]}, "at most 64"),
        (RULE | {"runs": [RUN | {"status": "succeeded"}]}, "'pending' or 'running'"),
        (RULE | {"runs": [RUN | {"status": "running", "attempt": 1}]}, "worker is None"),
        (RULE | {"runs": [RUN | {"chekpoint": 1}]}, "Did you mean 'checkpoint'"),
        (RULE | {"runs": [RUN | {"checkpoint": "\0"}]}, "NUL"),
        (RULE | {"runs": [RUN | {"progress": [1]}]}, "the amount done"),
        (RULE | {"runs": [RUN | {"event": "{"}]}, "a JSON object"),
        (RULE | {"runs": [RUN | {"attempts": [{"number": 1}]}]}, "status is None"),
        ({"format": 3, "paused_queue": "a/b"}, "no slash"),
        ({"format": 3, "paused_queue": "a", "paused_at": "teatime"}, "teatime"),
        ({"format": 3, "paused_owner": "ada", "until": 1}, "Unknown key 'until'"),
    ],
)
def test_a_bad_run_or_pause_is_refused_and_nothing_is_stored(clock, chronis, line, cause):
    refusal = chronis.refusal("import", stdin=ndjson(RULE | {"id": "first", "runs": [RUN]}, line).encode())
    assert "Line 2: " in refusal
    assert cause in refusal
    assert not any(model.objects.exists() for model in (Schedule, Run, Attempt, QueuePause, Owner))
