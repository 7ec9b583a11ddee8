import pytest
from django.contrib import admin
from django.test import Client
from django.urls import resolve

from django_chronis import scheduler
from django_chronis.models import Change, Job, Owner, Run, Schedule, Worker
from tests.admin.pages import ROOT, Page, act, row, url

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

VIEW = ("view_job", "view_rule", "view_run", "view_worker")
ROLES = {
    "nobody": (),
    "viewer": VIEW,
    "operator": (*VIEW, "operate_job", "operate_rule"),
    "editor": (*VIEW, *(f"{verb}_{kind}" for verb in ("add", "change", "delete") for kind in ("job", "rule"))),
}
READERS, OPERATOR, EDITOR = {"viewer", "operator", "editor"}, {"operator"}, {"editor"}


@pytest.fixture
def world(clock):
    job = scheduler.every(minutes=5).config(owner="user:7").run("fail")
    rule = scheduler.every(minutes=5).config(owner="user:7").emit({})
    clock.advance(minutes=5)
    scheduler.pause_owner("user:8")
    return job, rule


def requests(job, rule):
    """Each method and address, with the roles that may use it. What destroys comes last."""
    run, worker = f"{ROOT}run/{scheduler.get_runs(job.job_id)[0].run_id}", f"{ROOT}worker/{Worker.objects.get().pk}"
    owner = f"{ROOT}owner/user:7"
    yield from (("get", f"{ROOT}{page}/", READERS) for page in ("dashboard", "job", "rule", "run", "worker", "owner"))
    yield "get", f"{ROOT}owner/open/?name=x", READERS
    yield "get", f"{ROOT}dashboard/open/?id={job.job_id}", READERS
    for base in run, worker, owner:
        yield from [("get", f"{base}/change/", READERS), ("get", f"{base}/history/", READERS)]
        yield "post", f"{base}/change/", set()
        yield "post", f"{base.rpartition('/')[0]}/add/", set()
    yield from (("post", f"{base}/delete/", set()) for base in (run, worker))
    for address in f"{run}/again/", f"{run}/stop/", f"{owner}/pause/", f"{owner}/resume/":
        yield "post", address, OPERATOR
    yield "post", f"{ROOT}run/{job.job_id}/edit/", OPERATOR | EDITOR
    yield from (("get", f"{ROOT}{page}/", READERS) for page in ("queue", "function", "failure"))
    for method in "get", "post":
        pages = f"{run}/send/", f"{run}/end-sleep/", f"{ROOT}failure/retry/", f"{ROOT}failure/cancel/"
        yield from ((method, address, OPERATOR) for address in pages)
    yield "get", f"{ROOT}queue/pause/?name=default", OPERATOR
    yield from (("post", f"{ROOT}queue/{name}/?name=default", OPERATOR) for name in ("pause", "resume"))
    for each in job, rule:
        yield from [("get", url(each), READERS), ("get", url(each, "history"), READERS), ("post", url(each), EDITOR)]
        yield "post", url(each, "cancel-backfill"), OPERATOR
        for method in "get", "post":
            yield from [(method, url(each, "preview"), EDITOR), (method, f"{ROOT}{each.kind}/preview/", EDITOR)]
            yield from ((method, url(each, name), OPERATOR) for name in ("skip", "unskip", "unsnooze", "backfill"))
            yield method, f"{ROOT}{each.kind}/add/", EDITOR
            yield from ((method, url(each, name), OPERATOR) for name in ("pause", "resume", "snooze", "run", "cancel"))
            yield method, url(each, "delete"), EDITOR
    yield from ((method, f"{owner}/delete/", EDITOR) for method in ("get", "post"))


def stored():
    return [list(model.objects.order_by("pk").values()) for model in (Schedule, Run, Change, Owner)]


def test_the_table_of_requests_covers_every_address(world):
    named = {
        pattern.name
        for model, model_admin in admin.site._registry.items()
        if model._meta.app_label == "django_chronis"
        for pattern in model_admin.urls
    }
    assert {resolve(address.partition("?")[0]).url_name for _, address, _ in requests(*world)} == named - {None}


def test_an_anonymous_visitor_is_sent_to_sign_in(world):
    before = stored()
    for method, address, _ in requests(*world):
        assert getattr(Client(), method)(address).url.startswith("/admin/login/"), address
    assert stored() == before


@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_exactly_its_addresses(world, staff, role):
    client = staff(*ROLES[role])
    for method, address, allowed in list(requests(*world)):
        before = stored()
        status = getattr(client, method)(address).status_code
        assert status in ((200, 302) if role in allowed else (403,)), (method, address)
        if role not in allowed or method == "get":
            assert stored() == before, (method, address)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("which", [0, 1], ids=["job", "rule"])
@pytest.mark.filterwarnings("ignore:.* stays paused")
def test_each_role_has_exactly_its_bulk_actions(world, staff, role, which):
    client, schedule = staff(*ROLES[role]), world[which]
    for action in admin.site.get_model_admin(Job).actions:
        if action == "resume":
            scheduler.pause_job(schedule.job_id)
        if action == "unsnooze":
            scheduler.snooze_job(schedule.job_id, duration="2d")
        if action == "resume_owner":
            scheduler.pause_owner("user:7")
        before = stored()
        act(client, action, schedule, post="yes", duration="1d", note="Why")
        assert (stored() != before) == (role in (EDITOR if action == "delete_selected" else OPERATOR)), action


@pytest.mark.parametrize("role", ROLES)
def test_only_an_operator_has_the_actions_on_runs_and_owners(world, staff, role):
    client, run = staff(*ROLES[role]), scheduler.get_runs(world[0].job_id)[0].run_id
    for page, action, key in ("run", "run_again", run), ("owner", "resume_owner", "user:8"):
        before = stored()
        client.post(f"{ROOT}{page}/", {"action": action, "_selected_action": key})
        assert (stored() != before) == (role == "operator")


def test_every_change_needs_a_csrf_token(world, staff):
    client, before = staff(*{*ROLES["operator"], *ROLES["editor"]}, enforce_csrf_checks=True), stored()
    for method, address, _ in requests(*world):
        assert method == "get" or client.post(address).status_code == 403, address
    assert act(client, "pause", world[0]).status_code == 403
    assert stored() == before


def test_rights_over_jobs_give_none_over_rules(world, clock, staff):
    job, rule = world
    scheduler.update_job(rule.job_id, name="Private reminder")
    scheduler.pause_job(rule.job_id)
    clock.advance(minutes=5)
    scheduler.resume_job(rule.job_id)
    client, skipped, before = staff("operate_job", "view_run"), scheduler.get_runs(rule.job_id)[0].run_id, stored()

    assert "Private reminder" not in Page(client.get(f"{ROOT}dashboard/")).text
    assert client.get(url(job)).status_code == 200
    assert client.post(f"{ROOT}job/{row(rule).pk}/pause/").status_code == 404
    assert client.post(f"{ROOT}run/{skipped}/again/").status_code == 403
    assert client.post(f"{ROOT}run/", {"action": "run_again", "_selected_action": skipped}).status_code == 403
    assert client.post(f"{ROOT}owner/user:7/pause/").status_code == 403
    client.post(f"{ROOT}job/", {"action": "cancel", "_selected_action": row(rule).pk})
    assert stored() == before
