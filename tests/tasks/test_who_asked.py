"""A task's id, owner and metadata, what it knows of itself, and the small traps around `enqueue`."""

from datetime import timedelta

import pytest

from django_chronis import JobAlreadyExistsError, SchedulerWarning, operations, scheduler
from django_chronis.models import Run, Schedule
from django_chronis.tasks import enqueue_many
from tests.history import at

WHO = "tests.tasks.mill.tasks.who"
CONTEXT = {"CONTEXT": ["tests.tasks.mill.tasks.tenant"]}


@pytest.mark.parametrize("job_id", [None, "hook-91"])
def test_a_task_knows_its_call_and_who_asked(mill, clock, settings, job_id):
    settings.CHRONIS = CONTEXT
    result = mill.who.using(owner="shop:7", metadata={"user": 3}, job_id=job_id, queue_name="vendor").enqueue(1, b=2)
    assert [each.job_id for each in scheduler.query_jobs({"metadata.user": 3, "owner": "shop:7"})] == [
        job_id or result.id
    ]
    assert scheduler.query_jobs({"metadata.user": 1}) == []
    clock.advance()
    assert result.join().return_value == [
        WHO,
        "vendor",
        [1],
        {"b": 2},
        "shop:7",
        {"tenant": "acme", "user": 3},
        result.id,
    ]
    assert (scheduler.delete_owner("shop:7"), Run.objects.count(), Schedule.objects.count()) == (1, 0, 0)


def test_context_stamps_jobs_but_not_rules(clock, settings):
    settings.CHRONIS = CONTEXT
    made = [scheduler.once().run("note"), *scheduler.create_many([scheduler.every(hours=1).prepare("note")])]
    assert [each.metadata for each in made] == [{"tenant": "acme", "user": 1}] * 2
    assert scheduler.once().emit({}).metadata == {}


def test_an_id_that_is_taken_is_refused_and_stores_nothing(mill, clock):
    scheduler.once(at("11:00")).config(job_id="7").run("note")
    with pytest.raises(JobAlreadyExistsError, match="'7' exists"):
        mill.echo.using(job_id=7).enqueue()
    with pytest.raises(JobAlreadyExistsError, match="Item 1"):
        enqueue_many([mill.echo.using(job_id="a").prepare()] * 2)
    assert (Run.objects.count(), Schedule.objects.count()) == (0, 1)


def test_the_backends_options_give_defaults(mill, clock, settings):
    options = {"OWNER": "site", "METADATA": {"a": 1}, "EXPIRES": "1h", "RETRY_ON": ["OSError"], "DEBOUNCE": 5}
    settings.TASKS = {"default": {**settings.TASKS["default"], "OPTIONS": options}}
    job = scheduler.get_job(mill.who.using(metadata={"b": 2}).enqueue().id)
    assert (job.owner, job.metadata, job.expires, job.retry_on) == ("site", {"a": 1, "b": 2}, 3600, "OSError")
    assert (job.next_run_time, scheduler.get_job(mill.who.using(unique="k").enqueue().id).next_run_time) == (
        at("10:00"),
        at("10:00:05"),
    )


def test_a_timedelta_for_run_after_counts_from_the_enqueue(mill, clock):
    later = mill.echo.using(run_after=timedelta(minutes=5))
    clock.advance(hours=1)
    result = later.enqueue()
    clock.advance(hours=1)
    assert result.join().started_at == at("11:05")


def test_arguments_that_do_not_fit_are_stored_with_a_warning_at_the_callers_line(mill, clock):
    with pytest.warns(SchedulerWarning, match="do not fit .*odd") as caught:
        mill.odd.enqueue(1, 2)
    assert (caught[0].filename, Run.objects.count()) == (__file__, 1)


def test_a_task_that_was_stored_under_an_old_name_runs(mill, clock):
    request = operations.Request("default", {"function": "mill.tasks.whoami"}, "[7]", None)
    stored = operations.enqueue(scheduler.gateway.caller(), request)
    clock.advance()
    assert mill.who.get_result(stored.id).return_value[2] == [7]


def test_join_gives_up_at_its_timeout(mill, clock):
    with pytest.raises(TimeoutError, match=r"still READY after 0\.01 s"):
        mill.echo.enqueue().join(timeout=0.01)
