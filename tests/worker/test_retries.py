from django_chronis import scheduler
from django_chronis.models import Attempt
from tests.history import at, fresh, history, runs


def test_retries_back_off_under_one_run_id(clock, journal):
    job = scheduler.once(when=clock.now).config(retry=3, retry_delay=60, on_failure="failed").run("fail")
    clock.advance(hours=1)
    (run,) = runs(job)
    assert (run.status, run.attempt, run.error) == ("failed", 4, "RuntimeError: It broke.")
    assert [(each["run_id"], each["attempt"]) for each in journal("call")] == [(run.run_id, n) for n in (1, 2, 3, 4)]
    kept = Attempt.objects.order_by("number").values_list("started_at", flat=True)
    assert [*kept, run.started_at] == [at("10:00"), at("10:01"), at("10:03"), at("10:07")]
    assert [each["error"] for each in journal("on_failure")] == ["RuntimeError"]
    assert fresh(job).status == "failed"


def test_the_wait_between_retries_stops_growing_at_an_hour(clock):
    job = scheduler.once(when=clock.now).config(retry=2, retry_delay=3000).run("fail")
    clock.advance(days=1)
    assert runs(job)[0].started_at == at("11:50")


def test_a_success_resets_the_retry_count(clock, journal):
    job = scheduler.every(hours=1).config(retry=3, on_failure="failed").run("fail", times=2)
    clock.advance(hours=1, minutes=1)
    assert (fresh(job).retry_count, history(job)) == (2, ["11:00 pending"])
    clock.advance(minutes=2)
    assert (fresh(job).retry_count, history(job), runs(job)[0].error) == (0, ["11:00 succeeded"], None)
    assert journal("on_failure") == []


def test_a_recurring_job_keeps_its_schedule_after_failing(clock):
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=2)
    assert history(job) == ["11:00 failed", "12:00 failed"]
    assert (fresh(job).status, fresh(job).last_run_status) == ("scheduled", "failed")


def test_it_pauses_after_so_many_failed_runs_in_a_row(clock):
    outcomes = iter([1, 0, 1, 1, 1, 1])
    scheduler.register_job_function("flaky", lambda: 1 / (1 - next(outcomes)))
    job = scheduler.every(hours=1).config(pause_after_failures=2).run("flaky")
    clock.advance(hours=6)
    assert history(job) == ["11:00 failed", "12:00 succeeded", "13:00 failed", "14:00 failed"]
    assert (fresh(job).status, fresh(job).reason) == ("paused", "Paused after 2 failed runs in a row.")
    scheduler.resume_job(job.job_id)
    clock.advance(hours=1)
    assert (history(job)[4:], fresh(job).status) == (["15:00 skipped x2", "17:00 failed"], "scheduled")
