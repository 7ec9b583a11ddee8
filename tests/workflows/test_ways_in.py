"""Workflows through the command line, HTTP, and export and import."""

import pytest

from django_chronis import scheduler
from django_chronis.models import ChildNote, Message, Run, Step
from django_chronis.workflows import gather, sleep
from tests.cli.programs import InSite
from tests.history import at

pytestmark = pytest.mark.filterwarnings("ignore::django_chronis.SchedulerWarning")
chronis = InSite()


def failing_then_sleeping(flows):
    return lambda: [flows.do("a", 1), sleep("9d"), flows.receive("approval"), sleep("9d")]


def test_the_command_line_does_all_that_an_operator_needs(flows, start, clock):
    start(failing_then_sleeping(flows), job_id="order-7")
    for command in ["retry"], ["end-sleep"], ["send", "approval", "--payload", '{"by": "ana"}'], ["stop"]:
        clock.advance()
        chronis(command[0], "order-7", *command[1:])
    clock.advance()
    (entry,) = chronis("log", "order-7")
    assert (entry["status"], [(each["status"], each["value"]) for each in entry["steps"]]) == (
        "cancelled",
        [("succeeded", "a"), ("succeeded", None), ("succeeded", {"by": "ana"}), ("cancelled", None)],
    )
    assert "--payload is not JSON" in chronis.refusal("send", "order-7", "a", "--payload", "yes")


def test_http_does_the_same(flows, start, clock, admin_client, client):
    url = f"/chronis/schedules/{start(failing_then_sleeping(flows)).id}"
    for action, body in ("retry", {}), ("end-sleep", {}), ("send", {"name": "approval", "payload": [7]}), ("stop", {}):
        clock.advance()
        assert client.post(f"{url}/{action}/", body, "application/json").status_code == 403
        assert admin_client.post(f"{url}/{action}/", body, "application/json").status_code == 200
    clock.advance()
    assert [each["value"] for each in admin_client.get(f"{url}/steps/").json()["results"]] == ["a", None, [7], None]
    assert admin_client.post(f"{url}/send/", {"name": "late"}).status_code == 409


@pytest.mark.parametrize("job_id", [None, "order-7"])
def test_an_export_carries_a_workflow_whole(flows, start, clock, done, job_id):
    def flow():
        items = [
            flows.child.prepare("a"),
            flows.child.using(run_after=at("11:00")).prepare("b"),
            flows.child.prepare("c"),
        ]
        return [flows.do("first"), gather(items, limit=1), flows.receive("early")]

    result = start(flow, job_id=job_id)
    scheduler.send(result.id, "early", at("12:00"), key="k")
    clock.advance()
    exported = chronis.run("export").stdout
    for job in scheduler.query_jobs():
        scheduler.delete_job(job.job_id)
    ChildNote.objects.all().delete()
    assert [model.objects.count() for model in (Run, Step, Message)] == [0, 0, 0]
    chronis("import", stdin=exported.encode())
    clock.advance(minutes=59)
    assert (done(), scheduler.send(result.id, "early", key="k")) == (["first", "a"], False)
    clock.advance(minutes=1)
    assert [each.value for each in scheduler.get_steps(result.id)] == ["first", ["a", "b", "c"], at("12:00")]
    assert done() == ["first", "a", "b", "c"]
