"""Alerts and the heartbeat, with worker processes."""

import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from django_chronis import SchedulerWarning, scheduler
from django_chronis.models import Incident, Notice, Run, Schedule
from tests.events.receivers import HANG
from tests.processes import wait_until


@pytest.fixture
def paging(endpoint):
    return {"ALERTS": {"ADAPTER": "pager"}, "ADAPTERS": {"pager": endpoint.adapter(NAMESPACES=["ops"])}}


def delivered():
    return Run.objects.filter(schedule=None, status="emitted").count()


def test_two_workers_send_one_alert(site, endpoint, paging):
    workers = [site.worker(**paging), site.worker("--no-rules", **paging)]
    scheduler.create_many(scheduler.every(seconds=1).config(job_id=f"j{n}").prepare("fail") for n in range(5))
    wait_until(delivered)
    failed = Run.objects.filter(status="failed").count()
    wait_until(lambda: Run.objects.filter(status="failed").count() >= failed + 15)
    assert [worker.stop() for worker in workers] == [0, 0]
    assert [each.event["title"] for each in endpoint.requests] == ["5 jobs failed"]
    assert [worker.stdout for worker in workers] == ["", ""]


def test_an_alert_outlives_a_worker_that_is_killed_before_raising_it(site, endpoint, paging):
    worker = site.worker(**paging)
    scheduler.once().config(job_id="fail").run("fail")
    wait_until(Run.objects.filter(status="failed").exists)
    worker.send(signal.SIGKILL)
    worker.wait()
    assert endpoint.requests == []
    site.once(**paging)
    assert [each.event["title"] for each in endpoint.requests] == ["fail failed"]


def test_an_alert_is_sent_again_when_its_worker_is_killed_during_delivery(site, endpoint, paging):
    endpoint.answers.append(HANG)
    scheduler.once().config(job_id="fail").run("fail")
    first = site.start("run_scheduler", "--skip-checks", "--once", LEASE=2, **paging)
    wait_until(lambda: endpoint.requests)
    first.send(signal.SIGKILL)
    first.wait()
    assert site.once().stdout == ""  # A worker with no ALERTS leaves it alone.
    site.worker(LEASE=2, **paging)
    wait_until(delivered)
    assert [each.event for each in endpoint.requests] == [endpoint.requests[0].event] * 2


def test_once_sends_its_alerts_and_fetches_the_heartbeat_before_it_exits(site, endpoint, paging):
    paging["ALERTS"]["HEARTBEAT_URL"] = f"{endpoint.url}/beat"
    scheduler.once().run("fail")
    site.once(**paging)
    assert sorted(each.path for each in endpoint.requests) == ["/hook", "/hook/beat"]


def test_workers_share_one_heartbeat_a_minute_and_store_no_alerts_for_it(site, endpoint):
    alerts = {"HEARTBEAT_URL": endpoint.url}
    scheduler.once().run("fail")
    site.once(ALERTS=alerts)
    site.once(ALERTS=alerts)
    assert (len(endpoint.requests), Notice.objects.count()) == (1, 0)
    Incident.objects.update(told_at=timezone.now() - timedelta(minutes=1))
    site.once(ALERTS=alerts)
    assert len(endpoint.requests) == 2


def test_an_unhealthy_scheduler_fetches_no_heartbeat(site, endpoint):
    with pytest.warns(SchedulerWarning):
        scheduler.once().run("unserved")
    Schedule.objects.update(due_at=timezone.now() - timedelta(minutes=10))
    site.once(ALERTS={"HEARTBEAT_URL": endpoint.url})
    assert endpoint.requests == []


def test_a_monitor_that_hangs_holds_up_neither_jobs_nor_a_stop(site, endpoint, journal):
    endpoint.answers.append(HANG)
    worker = site.worker(ALERTS={"HEARTBEAT_URL": endpoint.url})
    wait_until(lambda: endpoint.requests)
    scheduler.once().run("note")
    wait_until(journal)
    assert worker.stop() == 0
    assert "could not be fetched" not in worker.stderr  # So all of that came before the fetch timed out.


def test_a_monitor_that_refuses_is_logged_without_its_address(site, endpoint):
    endpoint.answers.append((500, {}))
    log = site.once(ALERTS={"HEARTBEAT_URL": f"{endpoint.url}/secret"}).stderr
    assert "HEARTBEAT_URL could not be fetched, and is tried again in a minute: HTTP Error 500" in log
    assert "secret" not in log
