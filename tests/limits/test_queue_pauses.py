import pytest

from django_chronis import InvalidJobStateError, operations, scheduler
from django_chronis.models import Change, Queue, Schedule
from tests.engine.stepping import stepping
from tests.history import at, fresh, history, runs, statuses

HOURLY = scheduler.every(hours=1).config(queue="vendor")


def test_a_paused_queue_holds_its_jobs_later_ones_too_and_no_other(clock):
    job, other, rule = HOURLY.run("note"), scheduler.every(hours=1).run("note"), scheduler.every(hours=1).emit({})
    assert (scheduler.pause_queue("vendor"), scheduler.pause_queue("vendor")) == (1, 0)
    later = HOURLY.run("note")
    clock.advance(minutes=150)
    assert [each.status for each in (fresh(job), later, fresh(other))] == ["paused", "paused", "scheduled"]
    assert "It is paused with its queue, vendor. Paused through python." in scheduler.explain(job.job_id).message
    with pytest.raises(InvalidJobStateError, match="resume the queue"):
        scheduler.resume_job(job.job_id)

    assert (scheduler.resume_queue("vendor"), scheduler.resume_queue("vendor")) == (2, 0)
    clock.advance(minutes=30)
    assert history(job) == history(later) == ["11:00 skipped x2", "13:00 succeeded"]
    assert (len(runs(other)), len(runs(rule)), runs(job)[0].reason) == (3, 3, "Paused with its queue.")
    audited = Change.objects.filter(schedule__job_id=job.job_id).order_by("id").values_list("action", "door")
    assert list(audited)[1:] == [("pause_queue", "python"), ("resume_queue", "python")]
    assert not Queue.objects.exists()


def test_a_pause_of_everything_ends_by_itself_and_health_says_so_and_stays_green(clock, admin_client, monkeypatch):
    monkeypatch.setattr("django_chronis.state.queue_pauses.BATCH", 2)
    jobs = [*(HOURLY.run("note") for _ in range(4)), scheduler.every(hours=1).emit({})]
    assert scheduler.pause_queue("*", until=at("11:30")) == 5
    clock.advance(minutes=80)
    assert admin_client.get("/chronis/health/").json() == {"healthy": True, "paused_queues": ["*"]}
    assert operations.health(scheduler._caller().store).summary.endswith(
        "Everything is paused until 2027-01-04T11:30:00Z."
    )
    clock.advance(minutes=40)
    assert [statuses(job)[0] for job in jobs] == ["skipped"] * 5
    assert [history(job)[1][:5] for job in jobs] == ["12:00"] * 5


def test_it_holds_a_retry_but_not_a_run_that_is_asked_for(clock):
    retried, job = scheduler.once().config(queue="vendor", retry=1).run("fail", times=1), HOURLY.run("note")
    clock.advance()
    scheduler.pause_queue("vendor")
    scheduler.run_now(job.job_id)
    clock.advance(minutes=10)
    assert (statuses(retried), statuses(job)) == (["pending"], ["succeeded"])
    scheduler.resume_queue("vendor")
    clock.advance()
    assert statuses(retried) == ["succeeded"]


def test_each_pause_is_lifted_only_by_its_own_resume(clock):
    job = HOURLY.config(owner="ada").run("note")
    steps = [
        (lambda: scheduler.pause_queue("vendor"), lambda: scheduler.resume_queue("vendor")),
        (lambda: scheduler.pause_owner("ada"), lambda: scheduler.resume_owner("ada")),
        (lambda: scheduler.pause_queue("*"), lambda: scheduler.resume_queue("*")),
        (lambda: scheduler.pause_job(job.job_id), lambda: scheduler.resume_job(job.job_id)),
    ]
    for pause, _ in steps:
        pause()
        clock.advance(hours=1)
    for _, resume in steps:
        assert fresh(job).status == "paused"
        resume()
    clock.advance(hours=1)
    assert sum(run.slots for run in runs(job) if run.status == "skipped") == 4
    assert history(job)[-1] == "15:00 succeeded"


def test_a_job_that_is_moved_follows_its_new_queue(clock):
    leaves, joins = HOURLY.run("note"), scheduler.every(hours=1).run("note")
    scheduler.pause_queue("vendor")
    assert scheduler.update_job(leaves.job_id, queue="default").status == "scheduled"
    assert scheduler.update_job(joins.job_id, queue="vendor").status == "paused"


def test_a_worker_holds_a_job_that_slipped_past_the_pause(clock):
    job = HOURLY.run("note")
    before = Schedule.objects.values("status", "lane", "due_at", "queue_paused_at").get()
    scheduler.pause_queue("vendor")
    Schedule.objects.update(**before)
    clock.advance(hours=2)
    assert (history(job), fresh(job).status) == ([], "paused")


def test_the_metrics_give_each_queues_depth_and_oldest_wait(with_queues, admin_client):
    clock = with_queues(vendor={"CONCURRENCY": 1})
    for options in [{"queue": "vendor"}] * 4 + [{"lock": "a"}] * 3:
        scheduler.once().config(**options).run("note")
    with stepping(clock, threads=5) as worker:
        worker.fill()
        worker.pass_time(seconds=7)
        lines = admin_client.get("/chronis/metrics/").text.splitlines()
    for queue, depth in ("vendor", 3), ("default", 2):
        expected = {"depth": depth, "running": 1, "oldest_wait_seconds": 7, "paused": 0}
        assert {f'chronis_queue_{name}{{queue="{queue}"}} {value}.0' for name, value in expected.items()} <= set(lines)
