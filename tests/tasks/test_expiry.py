import pytest

from django_chronis import scheduler
from tests.history import at, history
from tests.worker.stepping import stepping


@pytest.mark.parametrize("job_id", [None, "named"])
@pytest.mark.parametrize("expires", ["10m", at("10:10")])
def test_a_task_behind_a_busy_worker_never_starts_and_says_why(mill, clock, journal, expires, job_id):
    with stepping(clock, threads=1) as worker:
        mill.echo.enqueue("first")
        worker.fill()
        late, timely = (
            mill.echo.using(expires=expires, job_id=job_id).enqueue("late"),
            mill.echo.using(expires="1h").enqueue("timely"),
        )
        worker.pass_time(minutes=11)
        worker.finish()
    clock.advance()
    assert [each["value"] for each in journal("echo")] == ["first", "timely"]
    assert (late.join().status, timely.join().status, scheduler.get_job(late.id).status) == (
        "FAILED",
        "SUCCESSFUL",
        "missed",
    )
    assert "It expired at 2027-01-04T10:10:00Z, before it could start." in scheduler.explain(late.id).message


def test_one_that_was_claimed_in_time_but_not_called_does_not_start(mill, clock, journal):
    result = mill.echo.using(expires=5).enqueue()
    with stepping(clock, threads=1) as worker:
        worker.fill()
        worker.pass_time(seconds=6)
        worker.finish()
    clock.advance()
    assert (journal("echo"), result.join().status, result.attempts) == ([], "FAILED", 0)


def test_it_expires_in_a_paused_queue_too(mill, clock):
    scheduler.pause_queue("default")
    result = mill.echo.using(expires="10m").enqueue()
    clock.advance(minutes=11)
    assert result.join(timeout=0).status == "FAILED"


def test_a_retry_does_not_expire(mill, clock):
    result = mill.fail.using(expires=5, retry=1).enqueue()
    clock.advance(hours=1)
    assert result.join().attempts == 2


def test_each_slot_of_a_job_expires_by_itself(clock):
    job = scheduler.every(hours=1).config(expires="30m", if_missed="run_all").run("note")
    clock.jump(hours=3, minutes=10)
    clock.advance()
    assert history(job) == ["11:00 missed", "12:00 missed", "13:00 succeeded"]
