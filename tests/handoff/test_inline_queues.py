"""Queues that run a task at once, as a site's tests and Django's default backend do."""

import pytest

from django_chronis import InvalidScheduleError, SchedulerWarning, operations, scheduler
from tests.handoff.inline import decorate, divide
from tests.history import runs

__all__ = ["decorate"]  # A fixture.

pytestmark = [pytest.mark.services, pytest.mark.once, pytest.mark.both_djangos]


def divide_in_context(context, by):
    return 1 / by


def test_a_task_that_fails_at_once_is_a_failed_attempt(decorate, clock):
    task = scheduler.function(decorate(divide))
    soon = scheduler.once("2027-01-04T10:01Z").config(retry=1)
    good, bad = soon.run(task, 2), soon.run(f"{divide.__module__}.divide", 0)
    clock.advance(hours=1)
    (handed,), (failed,) = runs(good), runs(bad)
    assert (handed.status, bool(handed.task_id)) == ("handed_off", True)
    assert (failed.status, failed.attempt) == ("failed", 2)
    assert "ZeroDivisionError" in failed.error


@pytest.mark.parametrize("context", [False, True])
def test_other_doors_check_the_arguments_against_the_tasks_function(decorate, clock, context):
    scheduler.register_job_function("divide", decorate(divide_in_context if context else divide, context))
    caller, fields = scheduler.gateway.caller(name="admin"), {"function": "divide", "hours": 1}
    operations.create(caller, fields | {"args": [2]})
    with pytest.raises(InvalidScheduleError, match=r"do not fit divide\(by\)"):
        operations.create(caller, fields | {"args": [2, 3]})


def test_a_timeout_is_said_not_to_apply(decorate, clock):
    with pytest.warns(SchedulerWarning, match="handed to its queue"):
        scheduler.every(hours=1).config(timeout=5).run(scheduler.function(decorate(divide)), 1)


@pytest.mark.parametrize("decorate", ["celery"], indirect=True)
def test_a_celery_signature_adds_its_own_arguments(decorate, clock):
    scheduler.register_job_function("halve", decorate(divide).s(2))
    job = operations.create(scheduler.gateway.caller(name="admin"), {"function": "halve", "hours": 1})
    clock.advance(hours=1)
    assert [run.status for run in runs(job)] == ["handed_off"]


@pytest.mark.parametrize("decorate", ["celery"], indirect=True)
@pytest.mark.parametrize("options", [{"link": {"task": "another"}}, {"serializer": "pickle"}, "slow"])
def test_metadata_can_route_a_task_and_do_nothing_else(decorate, clock, options):
    job = scheduler.every(hours=1).config(metadata={"celery": options}).run(scheduler.function(decorate(divide)), 1)
    clock.advance(hours=1)
    (run,) = runs(job)
    assert (run.status, run.task_id) == ("failed", None)
    assert "no keys but queue, exchange" in run.error


def test_an_eager_app_hands_off_the_signature_of_another_programs_task(clock):
    from celery import Celery

    app = Celery(set_as_current=False, fixups=[], broker="memory://", task_always_eager=True)
    scheduler.register_job_function("theirs", app.signature("another.program.task"))
    job = scheduler.once().run("theirs")
    with pytest.warns(Warning, match="task_always_eager has no effect"):
        clock.advance()
    assert [run.status for run in runs(job)] == ["handed_off"]
