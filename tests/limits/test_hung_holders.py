import pytest

from django_chronis import operations, scheduler
from django_chronis.alerts.overdue import overdue_notices
from tests.history import runs
from tests.worker.stepping import stepping

HOLDS = {
    "the lock 'build'": {"lock": "build"},
    "a place in the queue 'vendor'": {"queue": "vendor"},
    "a place in the queue 'shared'": {"queue": "shared", "owner": "ada"},
}


def pass_minutes(worker, minutes):
    for _ in range(minutes * 3):
        worker.pass_time(seconds=20)
        worker.fill()


def health():
    return operations.health(scheduler.gateway.caller().store)


@pytest.mark.parametrize("held", HOLDS)
@pytest.mark.parametrize("usual_minutes", [0, 1])
def test_work_behind_a_run_that_hangs_is_overdue(with_queues, held, usual_minutes):
    clock = with_queues(vendor={"CONCURRENCY": 1}, shared={"OWNER_CONCURRENCY": 1})
    once = scheduler.once().config(**HOLDS[held])
    with stepping(clock, threads=5) as worker:
        once.run("note")
        worker.fill()
        pass_minutes(worker, usual_minutes)
        worker.finish()
        once.config(job_id="hangs").run("note")
        worker.fill()
        scheduler.create_many([once.prepare("anote")] * 40)
        minutes = 10 if usual_minutes else 5
        pass_minutes(worker, minutes)
        assert health().healthy
        pass_minutes(worker, 1)
        found, holder = health(), f"hangs ({runs('hangs')[0].run_id}) has held {held} for {minutes + 1} minutes"
        assert (found.healthy, holder in found.summary) == (False, True), found.summary
        (notice,) = overdue_notices(scheduler.gateway.caller().store, found.waiting, clock.now).values()
        assert (notice.count, holder in notice.named_json) == (40, True)
        worker.finish()
        worker.fill()
        assert health().healthy


def test_a_long_run_that_holds_up_nothing_or_is_within_its_slow_after_is_healthy(clock):
    scheduler.once().config(lock="alone").run("note")
    scheduler.once().config(lock="build", slow_after="1h").run("note")
    scheduler.once().config(lock="build").run("note")
    with stepping(clock, threads=5) as worker:
        worker.fill()
        pass_minutes(worker, 7)
        assert health().healthy
