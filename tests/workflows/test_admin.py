"""A workflow's timeline in the admin, and what an operator does from there."""

import pytest
from django.contrib.admin.utils import quote
from django.contrib.auth.models import Permission

from django_chronis.admin import workflow_timeline
from django_chronis.models import Message, Run
from django_chronis.workflows import gather, receive, sleep
from tests.admin.pages import ROOT, Page, told


def address(page="change", run=None):
    return f"{ROOT}run/{quote((run or Run.objects.get(parent=None)).pk)}/{page}/"


@pytest.mark.parametrize("options", [{}, {"job_id": "order-7"}])
def test_an_operator_takes_a_workflow_from_its_failure_to_its_end(flows, start, clock, admin_client, options):
    result = start(lambda: [flows.do("<a>", 1), sleep("9d"), receive("approval")], **options)

    def page():
        clock.advance()
        return Page(admin_client.get(address())).text

    assert "do Failed now Mon 4 Jan 2027, 10:00 UTC 0 ms Declined: declined: <a>" in page().replace(
        "tests.workflows.flows.", ""
    )
    admin_client.post(address("again"))
    assert '"<a>" Sleep Pending' in page()
    assert "It sleeps until 2027-01-13T10:00:00" in page()
    assert admin_client.post(address("end-sleep")).url == address()
    assert "It waits for the message 'approval'" in page()
    assert "End the sleep" not in page()
    assert "It is not sleeping." in told(admin_client.post(address("end-sleep")))

    form = Page(admin_client.get(address("send"))).forms["chronis-confirm"]
    assert "This is not JSON" in Page(admin_client.post(address("send"), form | {"payload": "yes"})).text
    for _ in range(2):
        admin_client.post(address("send"), form | {"payload": '{"by": "ana"}'})
    assert "Send a message" not in page()
    assert (result.join(0).return_value, Message.objects.count()) == (["<a>", None, {"by": "ana"}], 1)
    assert "nothing could receive" in Page(admin_client.post(address("send"), {"name": "late"})).text


def test_children_are_a_bar_that_opens_to_the_failed_ones(flows, start, clock, admin_client):
    start(lambda: gather([flows.child.prepare("a"), flows.child.prepare("b", 1), flows.child.prepare("c")]))
    clock.advance()
    page, child = Page(admin_client.get(address())), Run.objects.exclude(parent=None).get(status="failed")
    assert "3 of 3 have ended. 1 did not succeed #1: " in page.text
    assert ("a", {"href": address(run=child)}) in page.tags
    assert ("a", {"href": address()}) in Page(admin_client.get(address(run=child))).tags


def test_a_long_timeline_shows_its_end_first(flows, start, clock, admin_client, monkeypatch):
    monkeypatch.setattr(workflow_timeline, "_STEPS", 2)
    start(lambda: len([flows.do(name) for name in ("one", "two", "three")]))
    clock.advance()
    short, whole = (Page(admin_client.get(address(), query)).text for query in ({}, {"steps": "all"}))
    assert ['"one"' in short, '"three"' in short, "earlier steps" in short] == [False, True, True]
    assert ['"one"' in whole, "earlier steps" in whole] == [True, False]


def test_a_viewer_can_only_look(flows, start, clock, client, django_user_model):
    start(lambda: sleep("1d"))
    clock.advance()
    user = django_user_model.objects.create(username="viewer", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_run"))
    client.force_login(user)
    text = Page(client.get(address())).text
    assert ["Timeline" in text, "End the sleep" in text, "Send a message" in text] == [True, False, False]
    assert [client.post(address(page), {"name": "a"}).status_code for page in ("send", "end-sleep")] == [403, 403]
