import pytest
from django.test import Client

from django_chronis import AgentTools, scheduler
from django_chronis.models import Run
from django_chronis.urls import urlpatterns

LIST = "/chronis/schedules/"
ACTIONS = ["pause", "resume", "snooze", "unsnooze", "skip", "run", "cancel"]
ON_RUNS = {"stop": 200, "send": 409, "end-sleep": 409, "retry": 409}  # With their answers when there is no run.


def reads(client, job_id):
    return {client.get(f"{LIST}{job_id}/{tail}").status_code for tail in ("", "runs/", "steps/")}


def posts(client, job_id):
    bodies = {"snooze": {"for": "2h"}}
    return {client.post(f"{LIST}{job_id}/{action}/", bodies.get(action)).status_code for action in ACTIONS}


def listed(client, query=""):
    response = client.get(LIST + query)
    return (
        [item["job_id"] for item in response.json()["results"]] if response.status_code == 200 else response.status_code
    )


@pytest.fixture(autouse=True)
def _schedules(clock):
    hourly = scheduler.every(hours=1)
    hourly.config(job_id="job", owner="ab1").run("note")
    hourly.config(job_id="rule", owner="ab1").emit({})


def test_these_tests_know_every_url():
    changes = {name.replace("-", "_") for name in (*ACTIONS, *ON_RUNS)}
    reading = {"schedules", "schedule", "runs", "steps", "health", "metrics"}
    assert {each.name for each in urlpatterns} == reading | changes


@pytest.mark.parametrize("action", ON_RUNS)
def test_acting_on_a_run_needs_the_right_to_operate_its_kind_or_to_own_it(person, owners, action):
    def answer(client, job_id="job"):
        return client.post(f"{LIST}{job_id}/{action}/", {"name": "a"} if action == "send" else {}).status_code

    assert answer(Client()) == 403
    assert answer(person("operate_job", enforce_csrf_checks=True)) == 403
    assert answer(person(owner="other"), "rule") == 404
    assert answer(person("view_job", "operate_rule")) in (403, 404)
    assert answer(person("operate_job")) == ON_RUNS[action]


@pytest.mark.parametrize(
    ("permissions", "views", "operates"),
    [
        (None, [], []),
        ([], [], []),
        (["view_job", "view_rule"], ["job", "rule"], []),
        (["view_job", "operate_job"], ["job"], ["job"]),
        (["view_rule", "operate_job"], ["rule"], ["job"]),
        (["operate_job", "operate_rule"], [], ["job", "rule"]),
        (["add_job", "change_job", "delete_job", "change_rule", "view_rule"], ["rule"], []),
    ],
)
def test_each_url_needs_its_permission_for_the_kind(person, permissions, views, operates):
    client = Client() if permissions is None else person(*permissions)
    assert listed(client) == (views or 403)
    assert client.get("/chronis/metrics/").status_code == (200 if views else 403)
    assert client.get("/chronis/health/").status_code == 200
    assert reads(client, "none") == {404 if views else 403}
    for kind in "job", "rule":
        before = scheduler.get_job(kind)
        assert reads(client, kind) == {200 if kind in views else 403}
        assert posts(client, kind) == {200 if kind in operates else 403}
        assert (scheduler.get_job(kind) != before) == (kind in operates)


def test_a_change_needs_post_and_a_csrf_token_even_without_the_middleware(person, settings):
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if "csrf" not in each]
    client = person("view_job", "operate_job", enforce_csrf_checks=True)
    assert posts(client, "job") == {403}
    assert {client.get(f"{LIST}job/{action}/").status_code for action in ACTIONS} == {405}
    assert scheduler.get_job("job").status == "scheduled"
    client.cookies["csrftoken"] = token = "a" * 32
    assert client.post(f"{LIST}job/pause/", {}, "application/json", headers={"X-CSRFToken": token}).status_code == 200
    assert client.post(f"{LIST}job/resume/", {"csrfmiddlewaretoken": token}).status_code == 200
    assert client.post(LIST, {"csrfmiddlewaretoken": token}).status_code == 405


def test_a_site_that_requires_login_leaves_health_and_the_token_open(client, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
    settings.CHRONIS = {"METRICS_TOKEN": "t0ken"}
    assert client.get("/chronis/health/").status_code == 200
    assert client.get("/chronis/metrics/", headers={"Authorization": "Bearer t0ken"}).status_code == 200
    assert listed(client) == 403


def test_an_owner_reaches_their_rules_and_the_rest_answers_as_missing(person, owners):
    scheduler.every(hours=1).config(job_id="theirs", owner="Ab1").emit({})
    scheduler.every(hours=1).config(job_id="nobodys").emit({})
    client = person(owner="ab1")
    assert (listed(client), listed(client, "?owner=Ab1"), listed(client, "?kind=job")) == (["rule"], [], [])
    missing = client.get(f"{LIST}none/").content
    for name in "job", "theirs", "nobodys":
        assert reads(client, name) | posts(client, name) == {404}
        assert client.get(f"{LIST}{name}/").content == missing.replace(b"none", name.encode())
    assert reads(client, "rule") | posts(client, "rule") == {200}
    assert client.get("/chronis/metrics/").status_code == 403


@pytest.mark.parametrize("owner", [None, "", " ", 7, False])
def test_a_request_with_no_usable_owner_reaches_nothing(person, owners, monkeypatch, owner):
    monkeypatch.setattr("tests.views.conftest.owner_for", lambda request: owner)
    client = person()
    assert {listed(client)} | reads(client, "rule") | posts(client, "rule") == {403}


def test_an_anonymous_request_is_never_given_an_owner(client, owners, monkeypatch):
    monkeypatch.setattr("tests.views.conftest.owner_for", lambda request: "ab1")
    assert {listed(client)} | reads(client, "rule") | posts(client, "rule") == {403}


def test_a_permission_adds_to_what_an_owner_reaches(person, owners):
    scheduler.every(hours=1).config(job_id="theirs", owner="other").emit({})
    client = person("view_job", owner="ab1")
    assert listed(client) == ["job", "rule"]
    assert [posts(client, name) for name in ("job", "rule", "theirs")] == [{403}, {200}, {404}]


def test_an_owner_neither_lifts_an_operators_pause_nor_reads_its_note(person, owners, operator, clock):
    client = person(owner="ab1")
    operator.post(f"{LIST}rule/pause/", {"note": "Suspected abuse"})
    clock.advance(hours=2)
    assert {client.post(f"{LIST}rule/{action}/").status_code for action in ("pause", "resume", "run")} == {409}
    seen = [client.get(LIST), client.get(f"{LIST}rule/"), client.post(f"{LIST}rule/snooze/", {"for": "1h"})]
    operator.post(f"{LIST}rule/resume/")
    operator.post(f"{LIST}rule/cancel/")
    seen += [client.get(f"{LIST}rule/"), client.get(f"{LIST}rule/runs/")]
    assert seen[-1].json()["results"]
    assert not any(word in response.content for response in seen for word in (b"olga0", b"abuse"))


def test_an_owner_is_not_shown_an_adapters_error(person, owners, operator, clock):
    clock.advance(hours=1)
    Run.objects.update(error="OSError: crm.internal refused")
    errors = [each.get(f"{LIST}rule/runs/").json()["results"][0]["error"] for each in (operator, person(owner="ab1"))]
    assert errors == ["OSError: crm.internal refused", None]


def test_an_owner_cannot_get_past_the_tools_quota_by_reviving_a_rule_here(person, owners, clock):
    tools = AgentTools("me", max_active=1)
    ended = tools.call("create_schedule", {"title": "Tea", "delay": "1m"})["schedule"]["id"]
    clock.advance(minutes=1)
    tools.call("create_schedule", {"title": "Tea", "delay": "1m"})
    client = person(owner="me")
    for response in client.post(f"{LIST}{ended}/snooze/", {"for": "1h"}), client.post(f"{LIST}{ended}/run/"):
        assert (response.status_code, response.json()["error"]["code"]) == (409, "quota_exceeded")
