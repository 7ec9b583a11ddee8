"""Tasks beside the scheduler's other jobs."""

import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client

from django_chronis import InvalidScheduleError, operations, scheduler
from django_chronis.admin.console import filters
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.runs import retention as prune
from django_chronis.transfer.bulk_import import import_records
from django_chronis.transfer.export import export_records
from tests.admin.pages import ROOT, opened, save
from tests.history import runs
from tests.tasks.library import task_backends


@pytest.fixture
def ada(db):
    client = Client()
    client.force_login(User.objects.create(username="ada", is_staff=True, is_superuser=True))
    return client


def test_a_schedule_calls_a_task_itself(mill, clock, journal, heard):
    job = scheduler.every(hours=1).run(mill.describe, 1)
    clock.advance(hours=1)
    (run,) = runs(job)
    assert (run.status, run.result[:3]) == ("succeeded", [run.run_id, "RUNNING", 1])
    result = mill.describe.get_result(run.run_id)
    assert result.return_value == run.result
    assert heard(result) == [("started", "RUNNING", 1), ("finished", "SUCCESSFUL", 1)]


def test_a_schedule_has_its_tasks_options_unless_it_gives_its_own(mill, clock):
    scheduler.register_job_function("variant", mill.fail.using(queue_name="vendor", priority=40, retry=3))
    job = scheduler.every(hours=1).config(retry=0).run("variant")
    assert (job.queue, job.priority, job.max_retries) == ("vendor", 45, 0)


def test_another_backends_task_is_handed_off_unless_it_was_enqueued_here(mill, clock):
    job, result = scheduler.once().run(mill.foreign), mill.foreign.using(backend="default").enqueue()
    clock.advance()
    assert [each.status for each in runs(job)] == ["handed_off"]
    assert task_backends["default"].get_result(result.id).return_value == "called"


def test_a_task_survives_an_update_an_export_and_an_import(mill, clock):
    result = mill.echo.using(priority=-100, retry=2).enqueue("oats")
    assert scheduler.update_job(result.id, retry=4, priority=-90).priority == -90
    with pytest.raises(InvalidScheduleError, match="from -95 to 105"):
        scheduler.update_job(result.id, priority=106)
    caller = scheduler.gateway.caller()
    (record,) = [json.loads(json.dumps(each)) for each in export_records(caller) if each["id"] == result.id]
    operations.delete(caller, result.id)
    import_records(caller, lambda: [(1, record)])
    assert Schedule.objects.get(job_id=result.id).lane.startswith("-90/")
    clock.advance()
    read = mill.echo.get_result(result.id)
    assert (read.return_value, read.task.priority, read.task.run_after, record["format"]) == ("oats", -95, None, 3)


def test_pruning_takes_old_tasks_whole_in_batches(mill, clock, monkeypatch):
    monkeypatch.setattr(prune, "BATCH", 2)
    for _ in range(3):
        mill.echo.enqueue()
    mill.fail.using(retry=1, retry_delay=1).enqueue()
    waiting = mill.echo.using(run_after=clock.now + timedelta(days=9)).enqueue()
    clock.advance(days=2)
    recent = mill.echo.enqueue()
    clock.advance()
    steps = list(prune.prune(scheduler.gateway.caller().store, clock.now - timedelta(days=1)))
    assert [each.runs for each in steps] == [1, 2, 1]
    assert set(Run.objects.values_list("id", flat=True)) == {waiting.id, recent.id}
    assert not Attempt.objects.exists()


@pytest.mark.parametrize("few", [1, 5000])
def test_the_jobs_list_leaves_the_tasks_of_an_earlier_release_out_until_they_are_asked_for(
    mill, clock, ada, monkeypatch, few
):
    monkeypatch.setattr(filters, "_FEW_JOBS", few)
    for job_id in "nightly", "weekly":
        scheduler.every(days=1).config(job_id=job_id).run(mill.echo)
    task = scheduler.once().config(job_id="tsk_01").run(mill.fail).job_id
    clock.advance()

    def listed(**query):
        return [each.job_id for each in ada.get(f"{ROOT}job/", query).context["cl"].result_list]

    assert listed() == ["weekly", "nightly"]
    assert listed(tasks="too") == [task, "weekly", "nightly"]
    for query in {"tasks": "only"}, {"q": task}, {"outcome": "failed"}, {"function": mill.fail.module_path}:
        assert listed(**query) == [task]


def test_the_admin_edits_a_task_whose_priority_no_job_could_have(mill, clock, ada):
    job = scheduler.get_job(mill.echo.using(priority=100).enqueue().id)
    assert ada.post(f"{ROOT}run/{job.job_id}/edit/").url.startswith(f"{ROOT}job/")
    save(ada, job, opened(ada, job), max_retries="2")
    job = scheduler.get_job(job.job_id)
    assert (job.priority, job.max_retries) == (105, 2)


def test_sound_settings_pass_the_checks(mill):
    assert [each for backend in task_backends.all() for each in backend.check()] == []


@pytest.mark.parametrize(
    ("params", "told"),
    [
        ({"OPTIONS": {"RETRYS": 1}}, "Did you mean 'RETRY'"),
        ({"OPTIONS": {"TIMEOUT": -1}}, "timeout_seconds is -1"),
        ({"OPTIONS": {"MODULES": "shop"}}, "Make it a list"),
        ({"OPTIONS": {"MODULES": ["no.such"]}}, "'no.such', which cannot be imported"),
        ({"QUEUES": ["a/b"]}, "no slash"),
    ],
)
def test_wrong_settings_fail_the_checks(settings, params, told):
    settings.TASKS = {"default": {"BACKEND": "django_chronis.tasks.ChronisBackend", **params}}
    (error,) = task_backends["default"].check()
    assert (error.id, told in error.msg) == ("django_chronis.E007", True)


def test_a_wrong_option_fails_the_checks_and_is_refused(mill, clock):
    scheduler.register_job_function("wrong", wrong := mill.echo.using(retry=-1))
    assert [each.id for each in task_backends["default"].check()] == ["django_chronis.E008"]
    with pytest.raises(InvalidScheduleError, match="max_retries is -1"):
        wrong.enqueue()
