"""The pages and commands for work in bulk: queues' depths, functions, failures, and acting on all that match."""

import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import operations, scheduler
from django_chronis.admin.tasks import failure_admin
from django_chronis.models import BulkAction, Run, Schedule, Tally
from django_chronis.runs.totals import merge_totals, totals_of
from django_chronis.schedules import bulk_actions
from tests.admin.pages import ROOT, Page, told
from tests.cli.programs import InSite
from tests.history import at
from tests.workflows.conftest import flows  # noqa: F401

chronis = InSite()
CHILD = "tests.workflows.flows.child"


@pytest.fixture
def child(flows):  # noqa: F811
    """A task that fails as many times as its second argument says."""
    return flows.child


def store():
    return scheduler.gateway.caller().store


def depths():
    states = operations.queue_states(store(), {}, store().now())
    return {each.name: {cause: count for cause, count in each.waiting_for.items() if count} for each in states}


def statuses():
    return sorted(Run.objects.values_list("status", flat=True))


def confirm(client, action, **labels):
    address = f"{ROOT}failure/{action}/"
    page = Page(client.get(address, labels))
    return page.text, lambda **typed: client.post(address, page.forms["chronis-confirm"] | {"confirmed": ""} | typed)


def test_a_paused_queue_shows_its_true_depth(child, clock, ada):
    scheduler.register_job_function("summary", lambda: None)
    scheduler.every(minutes=1).run("summary")
    scheduler.once(at("10:02")).run("summary")
    scheduler.pause_queue("default")
    for name in "abc":
        child.enqueue(name)
    child.using(run_after=timedelta(days=1)).enqueue("later")
    clock.advance(minutes=5)
    assert depths() == {"default": {"pause": 4}}
    assert "4 4 for a pause to end" in Page(ada.get(f"{ROOT}queue/")).text
    metrics = ada.get("/chronis/metrics/").content.decode()
    assert 'chronis_queue_depth{queue="default"} 4.0' in metrics
    assert 'chronis_queue_waiting{cause="pause",queue="default"} 4.0' in metrics


def test_the_depth_is_split_by_what_the_runs_wait_for(child, clock):
    scheduler.register_job_function("summary", lambda: None)
    job = scheduler.on(hour=3).config(queue="reports").run("summary")
    scheduler.pause_job(scheduler.on(hour=3).config(queue="idle").run("summary").job_id)
    scheduler.backfill(job.job_id, "2026-12-01", "2026-12-07")
    child.using(owner="ada").enqueue("a")
    scheduler.pause_owner("ada")
    assert depths() == {"default": {"pause": 1}, "idle": {}, "reports": {"worker": 1, "earlier_run": 6}}
    assert chronis("cancel-all", "--queue", "reports", "--yes")["done"] == 7
    assert depths()["reports"] == {}


def test_functions_are_counted_from_totals_alone(child, clock, ada):
    for number in range(8):
        child.enqueue(number, int(number < 2))
    clock.advance(minutes=5)
    Run.objects.all().delete()
    child.enqueue("waits")
    (row,) = chronis("functions")
    assert row == row | {"name": CHILD, "runs": 8, "failed": 2, "runs_a_minute": 0.145, "waiting": 1}
    assert f"{CHILD} 0.145 8 in all 25.0 % 2 0 ms p95 0 ms" in Page(ada.get(f"{ROOT}function/")).text
    clock.advance(hours=3)
    assert ([each["runs"] for each in chronis("functions", "--over", "day")], chronis("functions")) == ([9], [])
    assert "9 in all" in Page(ada.get(f"{ROOT}function/?over=day")).text
    clock.advance(days=1)
    assert (chronis("functions", "--over", "day"), Tally.objects.exclude(functions_json=None).count()) == ([], 0)
    assert sum(Tally.objects.values_list("runs", flat=True)) == 9


@pytest.mark.parametrize("hours", [0, 5])
def test_percentiles_are_within_five_percent_however_the_totals_were_merged(clock, hours):
    chance = random.Random(7)
    seconds = [chance.lognormvariate(0, 2) for _ in range(400)]
    for number, took in enumerate(seconds):
        end = at("10:00") - timedelta(seconds=5 * number)
        start = end - timedelta(seconds=took)
        due = start - timedelta(seconds=2 * took)
        times = {"scheduled_for": due, "created_at": due, "started_at": start, "finished_at": end}
        Tally.objects.create(**totals_of([Run(lane="5/q/f", status="succeeded", attempt=1, **times)])[0])
    clock.advance(hours=hours)
    merge_totals(store(), None)
    (state,) = operations.function_states(store(), "day" if hours else "hour", store().now())
    median, p95 = sorted(seconds)[199], sorted(seconds)[379]
    found = [state.median_duration, state.p95_duration, state.median_wait, state.p95_wait]
    assert found == pytest.approx([median, p95, 2 * median, 2 * p95], rel=0.05)
    assert (state.runs, Tally.objects.count()) == (400, 2 if hours else 8)


@pytest.fixture
def failures(child, clock):
    """Three tasks with one class of error, and two slots of a job with another."""
    broken = [True]
    scheduler.register_job_function("summary", lambda: 1 / (not broken))
    scheduler.every(minutes=1).config(max_runs=2).run("summary")
    for name in "abc":
        child.using(owner=name).enqueue(name, 1)
        clock.advance(minutes=1)
    broken.clear()


def test_failures_are_grouped_by_function_and_class(failures, ada):
    found = [
        (each["function"], each["count"], each["first_seen"][11:16], each["last_seen"][11:16])
        for each in chronis("failures")
    ]
    assert found == [(CHILD, 3, "10:00", "10:02"), ("summary", 2, "10:01", "10:02")]
    text = Page(ada.get(f"{ROOT}failure/")).text
    assert "summary ZeroDivisionError 2" in text
    assert "declined: c" in text


def test_a_group_runs_again_once_and_is_audited(failures, child, clock, ada):
    text, send = confirm(ada, "retry", function="summary", error="ZeroDivisionError")
    assert "2 runs match." in text
    assert told(send()) == "2 runs will run again."
    send()
    clock.advance()
    assert statuses() == ["failed"] * 5 + ["succeeded"] * 2
    assert [each["function"] for each in chronis("failures")] == [CHILD]
    assert "Function: summary Error: ZeroDivisionError 2 ada admin" in Page(ada.get(f"{ROOT}failure/")).text


def test_only_what_was_counted_is_acted_on(failures, child, clock, ada):
    _, send = confirm(ada, "retry", function=CHILD)
    assert "You changed the filter, so nothing was done" in Page(send(function="")).text
    clock.advance(minutes=1)
    late = child.enqueue("late", 1)
    clock.advance()
    assert told(send()) == "3 runs will run again."
    assert Run.objects.get(id=late.id).status == "failed"


def test_a_large_action_goes_in_steps_over_several_requests(child, clock, ada, monkeypatch):
    monkeypatch.setattr(bulk_actions, "_STEP", 2)
    monkeypatch.setattr(failure_admin, "A_REQUEST", 4)
    for number in range(5):
        child.enqueue(number)
    child.using(job_id="named", run_after=timedelta(days=1)).enqueue("named")
    scheduler.register_job_function(f"other/{CHILD}", lambda: None)
    other = scheduler.once(at("11:00")).run(f"other/{CHILD}")
    text, send = confirm(ada, "cancel", function=CHILD)
    assert "6 runs match." in text
    page = Page(send())
    assert ("It is under way. 2 runs are left." in page.text, statuses().count("cancelled")) == (True, 4)
    last = ada.post(f"{ROOT}failure/cancel/", page.forms["chronis-confirm"] | {"confirmed": ""})
    assert (told(last), BulkAction.objects.get().count) == ("Cancelled 6 runs.", 6)
    assert [scheduler.get_job(each).status for each in ("named", other.job_id)] == ["cancelled", "scheduled"]


def test_a_run_that_cannot_run_again_stops_no_other(failures):
    Schedule.objects.update(status="cancelled")
    assert chronis("retry-all", "--yes") == {"matching": 5, "done": 3, "left_alone": 2}


def test_the_command_line_only_counts_until_it_is_told_yes(failures, clock):
    with CaptureQueriesContext(connection) as queries:
        assert chronis.run("retry-all", "--owner", "a").lines == [{"matching": 1, "done": 0, "left_alone": 0}]
    assert not [each for each in queries if each["sql"].startswith(("UPDATE", "INSERT"))]
    assert chronis("retry-all", "--function", CHILD, "--yes")["done"] == 3
    assert chronis("cancel-all", "--owner", "b", "--queue", "default", "--yes")["done"] == 1
    assert "it is empty" in chronis.refusal("cancel-all", "--owner", "", "--yes")
    clock.advance()
    assert statuses() == ["cancelled", "failed", "failed", "succeeded", "succeeded"]
    assert "ZeroDivisionError" in chronis.run("failures", "--output", "table").stdout
    scheduler.delete_owner("b")
    assert list(BulkAction.objects.values_list("owner", "door")) == [(None, "cli")]


def test_acting_takes_the_right_to_operate_jobs(failures, staff):
    viewer, pages = staff("view_job"), ("function/", "failure/", "failure/retry/", "failure/cancel/")
    assert [viewer.get(ROOT + page).status_code for page in pages] == [200, 200, 403, 403]
    assert "Run again" not in Page(viewer.get(f"{ROOT}failure/")).text
    assert {staff("operate_rule").get(ROOT + page).status_code for page in pages} == {403}


def test_a_job_is_failing_until_its_latest_failure_is_made_good(failures, clock):
    found = []
    for run in list(Run.objects.exclude(schedule=None).order_by("sequence")):
        scheduler.retry_run(run.id)
        clock.advance()
        found.append(Schedule.objects.get().last_run_status)
    assert found == ["failed", "succeeded"]
