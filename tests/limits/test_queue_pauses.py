import pytest

from django_chronis import InvalidJobStateError, operations, scheduler
from django_chronis.admin import schedule_url
from django_chronis.db.store import Store
from tests.history import at, fresh, history, runs, statuses
from tests.queries import queries_of
from tests.worker.stepping import stepping

HOURLY = scheduler.every(hours=1).config(queue="vendor")


def test_a_paused_queue_holds_its_jobs_later_ones_too_and_no_other(clock, admin_client):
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
    trail = admin_client.get(schedule_url(job.job_id), follow=True).context["changes"].rows
    assert [row[1][1] for row in trail] == ["Resumed with its queue", "Paused with its queue", "Created"]


def test_a_pause_of_everything_ends_by_itself_and_health_says_so_and_stays_green(clock, admin_client):
    jobs = [*(HOURLY.run("note") for _ in range(4)), scheduler.every(hours=1).emit({})]
    assert scheduler.pause_queue("*", until=at("11:30")) == 5
    clock.advance(minutes=80)
    assert admin_client.get("/chronis/health/").json() == {"healthy": True, "paused_queues": ["*"]}
    assert operations.health(scheduler.gateway.caller().store).summary.endswith(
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


def test_a_pause_writes_one_row_however_many_jobs_it_holds(clock):
    scheduler.create_many(HOURLY.prepare("note") for _ in range(30))
    for change in scheduler.pause_queue, scheduler.resume_queue:
        writes = [sql for sql in queries_of(lambda: change("vendor")) if not sql.startswith("SELECT")]  # noqa: B023
        assert all("queuepause" in sql or "id = -1" in sql for sql in writes)


def test_a_pause_that_begins_after_a_workers_survey_holds_its_next_claim(clock, monkeypatch):
    job = scheduler.once().config(queue="vendor").run("note")
    survey = Store.survey

    def survey_and_pause(store, now):
        found = survey(store, now)
        scheduler.pause_queue("vendor")
        return found

    monkeypatch.setattr(Store, "survey", survey_and_pause)
    clock.advance()
    assert runs(job) == []


def test_filters_and_the_admin_see_a_job_in_a_paused_queue_as_paused(clock, admin_client):
    held, free = HOURLY.run("note"), scheduler.every(hours=1).run("note")
    scheduler.pause_queue("vendor")
    for status, job in ("paused", held), ("scheduled", free):
        assert [(each.job_id, each.status) for each in scheduler.query_jobs({"status": status})] == [
            (job.job_id, status)
        ]
        listed = admin_client.get("/admin/django_chronis/job/", {"status": status}).context["cl"].result_list
        assert [each.job_id for each in listed] == [job.job_id]
        assert admin_client.get(f"/chronis/schedules/{job.job_id}/").json()["status"] == status


def test_slots_in_a_pause_are_skipped_however_long_after_it_a_worker_comes(clock):
    job = HOURLY.config(if_missed="run_all").run("note")
    scheduler.pause_queue("vendor", until=at("12:30"))
    clock.jump(hours=4, minutes=30)
    assert "was skipped. Paused with its queue." in scheduler.explain(job.job_id, at("12:00")).message
    clock.advance()
    assert history(job) == ["11:00 skipped x2", "13:00 succeeded", "14:00 succeeded"]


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
