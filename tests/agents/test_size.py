"""The quota `max_bytes`."""

import pytest

from django_chronis import scheduler

BIG = "x" * 65_536


@pytest.mark.parametrize(
    "big",
    [
        {"payload": {"text": BIG}},
        {"payload": {"text": "물" * 22_000}},
        {"function": "greet", "arguments": {"name": BIG}},
    ],
)
def test_a_schedule_holds_64_kib_whether_it_is_created_or_updated(agent, big):
    error = agent.refused("create_schedule", title="Tea", every="1m", **big)
    assert (error["code"], "65,536" in error["message"], scheduler.query_jobs()) == ("quota_exceeded", True, [])
    small = {"function": "greet", "arguments": {"name": "x" * 60_000}} if "function" in big else {"message": "Hi"}
    before = scheduler.get_job(agent.create(every="1m", **small)["id"])
    assert agent.refused("update_schedule", id=before.job_id, **big)["code"] == "quota_exceeded"
    assert scheduler.get_job(before.job_id) == before


def test_all_of_a_schedules_text_counts_and_none_lifts_the_limit(agent_for):
    agent = agent_for(max_bytes=200)
    agent.create(every="1h", message="x" * 100)
    for more in {"title": "x" * 100}, {"key": "x" * 100}, {"exclude": [f"2028-01-{day}" for day in range(10, 20)]}:
        given = {"title": "Tea", "every": "1h", "message": "x" * 100, **more}
        assert agent.refused("create_schedule", **given)["code"] == "quota_exceeded"
    agent_for(max_bytes=None).create(every="1h", payload={"text": BIG})


def test_a_larger_schedule_of_the_sites_can_be_operated_and_shrunk_but_not_grown(agent):
    rule = scheduler.every(hours=1).config(owner="user:7").emit({"text": BIG * 2}).job_id
    for tool in "skip_schedule", "pause_schedule", "resume_schedule":
        agent.ok(tool, id=rule)
    agent.ok("snooze_schedule", id=rule, delay="5h")
    agent.ok("update_schedule", id=rule, payload={"text": BIG})
    assert agent.refused("update_schedule", id=rule, payload={"text": BIG + "x"})["code"] == "quota_exceeded"


def test_an_owner_cannot_pass_the_limit_over_http(clock, client, settings, django_user_model):
    settings.CHRONIS = {"OWNER_FOR_REQUEST": "tests.views.conftest.owner_for"}
    client.force_login(django_user_model.objects.create(username="ada", last_name="user:7"))
    rule = scheduler.every(hours=1).config(owner="user:7").emit({"text": BIG[:65_000]}).job_id
    url = f"/chronis/schedules/{rule}/"
    answers = [client.post(f"{url}skip/", {"at": f"2028-01-{day}"}) for day in range(10, 20)]
    assert (answers[0].status_code, answers[-1].json()["error"]["code"]) == (200, "quota_exceeded")
    assert client.post(f"{url}pause/").status_code == 200
