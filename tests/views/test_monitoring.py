import sys

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from django_chronis import SchedulerWarning, scheduler
from django_chronis.models import Run, Worker
from django_chronis.runs.retention import prune
from tests.processes import wait_until

HEALTH, METRICS = "/chronis/health/", "/chronis/metrics/"
BEARER = {"Authorization": "Bearer t0ken"}


@pytest.fixture
def scrape(client, settings):
    from prometheus_client.parser import text_string_to_metric_families

    settings.CHRONIS = {"METRICS_TOKEN": "t0ken"}

    def scrape():
        families = text_string_to_metric_families(client.get(METRICS, headers=BEARER).text)
        return {
            "|".join([each.name, *each.labels.values()]): each.value for family in families for each in family.samples
        }

    return scrape


def test_health_follows_a_real_worker(site, client):
    response = client.get(HEALTH)
    assert (response.status_code, response.json()) == (503, {"healthy": False})
    worker = site.worker(LEASE=1)
    wait_until(lambda: client.get(HEALTH).json() == {"healthy": True})
    worker.popen.kill()
    wait_until(lambda: client.get(HEALTH).status_code == 503)


def test_a_job_that_is_long_overdue_is_unhealthy_unless_it_is_paused(client, clock):
    with pytest.warns(SchedulerWarning):
        job = scheduler.once(clock.now).run("unserved")
    clock.advance(minutes=5)
    assert client.get(HEALTH).status_code == 200
    clock.advance(seconds=1)
    assert client.get(HEALTH).status_code == 503
    scheduler.pause_job(job.job_id)
    assert client.get(HEALTH).status_code == 200


def test_an_uncollected_rule_is_not_unhealthy_but_a_workers_problem_is(client, clock):
    with pytest.warns(SchedulerWarning):
        scheduler.once("2027-01-01T00:00").emit({})
    assert client.get(HEALTH).status_code == 200
    Worker.objects.update(problem="A thread is stuck.")
    assert client.get(HEALTH).json() == {"healthy": False}


def test_with_the_database_down_every_view_is_a_503_even_under_atomic_requests(transactional_db, operator, monkeypatch):
    def refuse():
        raise OperationalError("Connection refused")

    with monkeypatch.context() as patch:
        connection.close()
        patch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
        patch.setattr(connection, "connect", refuse)
        answers = [operator.get(url) for url in (HEALTH, METRICS, "/chronis/schedules/")]
        answers.append(operator.post("/chronis/schedules/x/pause/"))
    assert [each.status_code for each in answers] == [503] * 4
    assert answers[0].json() == {"healthy": False}
    assert not any(b"refused" in each.content for each in answers)


def test_metrics_tell_of_outcomes_lateness_and_waiting_work(scrape, clock):
    assert scrape()["chronis_runs_total|failed"] == 0
    scheduler.every(minutes=1).config(max_runs=3).run("note")
    scheduler.every(minutes=1).config(max_runs=1).run("fail")
    with pytest.warns(SchedulerWarning):
        scheduler.once(clock.now).run('un"served')
    clock.jump(seconds=70)
    clock.advance(seconds=530)
    expected = {
        "chronis_healthy": 0,
        "chronis_workers": 1,
        "chronis_oldest_due_seconds": 600,
        'chronis_overdue_seconds|un"served|default': 600,
        "chronis_runs_total|succeeded": 3,
        "chronis_runs_total|failed": 1,
        "chronis_run_lateness_seconds_count": 4,
        "chronis_run_lateness_seconds_sum": 20,
        "chronis_pending_runs": 0,
    }
    assert scrape().items() >= expected.items()
    list(prune(scheduler.gateway.caller().store, clock.now))
    assert not Run.objects.exists()
    assert scrape().items() >= expected.items()


def test_a_scrape_counts_a_backlog_only_up_to_a_cap(scrape, clock, monkeypatch):
    monkeypatch.setattr("django_chronis.views.metrics.COUNT_CAP", 2)
    job = scheduler.every(hours=1).run("note")
    for _ in range(3):
        scheduler.run_now(job.job_id)
    with CaptureQueriesContext(connection) as queries:
        assert scrape()["chronis_pending_runs"] == 2
    assert len(queries) == 17


@pytest.mark.once
@pytest.mark.parametrize(
    ("token", "header", "status"),
    [
        ("t0ken\n", "bearer t0ken", 200),
        ("t0ken", "Bearer t0ke", 403),
        ("t0ken", "Basic t0ken", 403),
        ("t0ken", "Bearer tökén", 403),
        ("", "Bearer ", 403),
        (None, "Bearer None", 403),
    ],
)
def test_only_the_token_that_is_set_opens_the_metrics(db, client, settings, token, header, status):
    settings.CHRONIS = {"METRICS_TOKEN": token}
    assert client.get(METRICS, headers={"Authorization": header}).status_code == status
    assert client.get("/chronis/schedules/", headers={"Authorization": header}).status_code == 403


@pytest.mark.once
def test_metrics_without_their_extra_say_what_to_install(operator, monkeypatch):
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    response = operator.get(METRICS)
    assert response.status_code == 501
    assert "django-chronis[metrics]" in response.json()["error"]["message"]


def test_health_names_nothing_without_the_token_or_a_view_permission(client, person, clock, settings):
    settings.CHRONIS = {"METRICS_TOKEN": "t0ken", "OWNER_FOR_REQUEST": "tests.views.conftest.owner_for"}
    scheduler.pause_queue("alice")
    clock.advance()
    strangers = client, person("operate_job", owner="alice")
    answers = [each.get(HEALTH, headers={"Authorization": "Bearer wrong"}).json() for each in strangers]
    assert answers == [{"healthy": True}] * 2
    told = {"healthy": True, "paused_queues": ["alice"]}
    assert client.get(HEALTH, headers=BEARER).json() == person("view_rule").get(HEALTH).json() == told
