import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.db import connections

from django_chronis import AgentTools, operations, scheduler
from django_chronis.testing import simulate

BY_ID = {
    "get_schedule": {},
    "update_schedule": {"title": "Mine"},
    "snooze_schedule": {"delay": "5m"},
    "skip_schedule": {},
    "pause_schedule": {},
    "resume_schedule": {},
    "cancel_schedule": {},
}


def at_once(calls):
    barrier = Barrier(len(calls))

    def make(call):
        try:
            barrier.wait()
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(make, calls))


def outcomes(replies):
    return sorted(reply.get("error", {"code": "ok"})["code"] for reply in replies)


@pytest.mark.parametrize(("mine", "theirs"), [("user:7", "user:8"), ("ab1", "Ab1"), ("ab1", "ab1 ")])
def test_what_is_out_of_reach_answers_as_what_does_not_exist(agent_for, mine, theirs):
    agent, other = agent_for(mine), agent_for(theirs)
    hidden = [
        other.create(every="1h", key="tea")["id"],
        scheduler.every(hours=1).emit({}).job_id,
        scheduler.every(hours=1).config(owner=mine).run("note").job_id,
    ]
    before = scheduler.query_jobs()
    for tool, arguments in BY_ID.items():
        missing = agent.tools.call(tool, {"id": "r_none", **arguments})
        assert missing["error"]["code"] == "not_found"
        assert all(agent.tools.call(tool, {"id": name, **arguments}) == missing for name in (*hidden, "tea"))
    assert agent.ok("list_schedules", include_ended=True)["schedules"] == []
    assert scheduler.query_jobs() == before
    assert agent.create(every="1h", key="tea")["id"] not in hidden


def test_a_repeated_key_returns_the_live_schedule_and_costs_no_quota(agent_for, clock):
    agent = agent_for(max_active=1, max_creates_per_hour=2)
    first = agent.create(every="1h", start_at="2027-01-04T10:05", key="tea")
    clock.advance(minutes=10)
    again = agent.create(title="Other", every="2h", start_at="2027-01-04T10:05", key="tea")
    assert (again["id"], again["title"], again["description"]) == (first["id"], "Tea", "Every hour")
    agent.ok("cancel_schedule", id="tea")
    assert agent.create(every="1h", key="tea")["id"] != first["id"]


def test_a_revived_schedule_does_not_take_its_key_back_from_a_newer_one(agent, clock):
    old = agent.create(delay="1m", key="tea")["id"]
    clock.advance(minutes=1)
    new = agent.create(delay="1h", key="tea")["id"]
    assert "key" not in agent.ok("snooze_schedule", id=old, delay="5m")["schedule"]
    assert agent.ok("get_schedule", id="tea")["schedule"]["id"] == new


def test_paused_schedules_count_as_active_and_reviving_an_ended_one_needs_room(agent_for, clock):
    agent = agent_for(max_active=2, functions=["note"])
    ended = agent.create(delay="1m")["id"]
    clock.advance(minutes=1)
    paused = agent.create(every="1h")["id"]
    agent.ok("pause_schedule", id=paused)
    agent.create(every="1h", function="note")
    for tool, arguments in (
        ("create_schedule", {"title": "x"}),
        ("snooze_schedule", {"id": ended}),
        ("update_schedule", {"id": ended}),
    ):
        assert agent.refused(tool, delay="5m", **arguments)["code"] == "quota_exceeded"
    assert scheduler.get_job(ended).status == "completed"
    agent.ok("resume_schedule", id=paused)
    agent.ok("cancel_schedule", id=paused)
    agent.ok("snooze_schedule", id=ended, delay="5m")


@pytest.mark.parametrize(
    "timing",
    [
        {"every": "9m"},
        {"cron": "0,5 9 * * *"},
        {"cron": "2,58 0,23 * * *"},
        {"random_window": "09:00-10:00", "random_count": 7},
    ],
)
def test_no_kind_of_timing_may_be_more_frequent_than_the_least_interval(agent_for, timing):
    agent = agent_for(min_interval="10m")
    rule = agent.create(every="10m")["id"]
    assert agent.refused("create_schedule", title="x", **timing)["code"] == "quota_exceeded"
    assert agent.refused("update_schedule", id=rule, **timing)["code"] == "quota_exceeded"


def test_a_repeating_schedule_cannot_be_pulled_close_to_its_last_fire(agent_for, clock):
    agent = agent_for(min_interval=600)
    rule = agent.create(every="1h")["id"]
    clock.advance(hours=1)
    assert "later than 2027-01-04T11:10:00Z" in agent.refused("snooze_schedule", id=rule, delay="1s")["message"]
    assert agent.refused("update_schedule", id=rule, delay="1s")["code"] == "quota_exceeded"
    assert agent.refused("update_schedule", id=rule, cron="1 * * * *")["code"] == "quota_exceeded"
    agent.ok("update_schedule", id=rule, cron="30 * * * *")
    agent.ok("update_schedule", id=rule, delay="10m")
    assert (
        agent.refused("update_schedule", id=rule, every="1h", start_at="2027-01-04T11:01")["code"] == "quota_exceeded"
    )


def test_a_cron_cannot_be_snoozed_to_just_before_its_next_slot(agent_for):
    agent = agent_for(min_interval=600)
    rule = agent.create(cron="0 * * * *")["id"]
    assert "fires at 2027-01-04T12:00:00Z anyway" in agent.refused("snooze_schedule", id=rule, delay="111m")["message"]
    agent.ok("snooze_schedule", id=rule, delay="110m")
    agent.ok("snooze_schedule", id=rule, until="2027-01-04T12:00:00Z")


def test_cancelling_does_not_give_back_the_hourly_allowance(agent_for, clock):
    agent = agent_for(max_creates_per_hour=2)
    for _ in range(2):
        agent.ok("cancel_schedule", id=agent.create(delay="2h")["id"])
    clock.advance(minutes=59)
    assert "2 new schedules an hour" in agent.refused("create_schedule", title="x", delay="1h")["message"]
    clock.advance(minutes=1)
    agent.create(delay="1h")


def test_an_agent_that_snoozes_its_reminder_while_it_is_delivered_is_stopped(db, settings, monkeypatch):
    tools, replies = AgentTools("user:7", max_creates_per_hour=5), []
    monkeypatch.setattr(
        "tests.site.jobs.deliver",
        lambda event: replies.append(tools.call("snooze_schedule", {"id": event["rule_id"], "delay": "1s"})),
    )
    settings.CHRONIS = {"ADAPTERS": {"bot": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}}}
    with simulate("2027-01-04T10:00:00Z") as clock:
        tools.call("create_schedule", {"title": "Again", "delay": "1s"})
        clock.advance(seconds=20)
    assert outcomes(replies) == ["ok"] * 4 + ["quota_exceeded"]


def test_an_operators_pause_cannot_be_lifted_and_shows_neither_name_nor_note(agent, clock):
    rule = agent.create(every="1h")["id"]
    operations.pause(scheduler.gateway.caller(name="admin", actor="olga"), rule, remark="Suspected abuse")
    replies = [
        agent.tools.call(tool, {"id": rule, **arguments})
        for tool, arguments in [
            ("resume_schedule", {}),
            ("pause_schedule", {"delay": "1s"}),
            ("snooze_schedule", {"delay": "5m"}),
            ("cancel_schedule", {}),
            ("update_schedule", {"every": "2h"}),
            ("resume_schedule", {}),
            ("get_schedule", {}),
        ]
    ]
    assert [reply["ok"] for reply in replies] == [False, False, True, True, True, False, True]
    assert replies[-1]["schedule"]["reason"] == "Paused by the site's operators."
    assert not any(word in json.dumps(replies) for word in ("olga", "abuse"))
    clock.advance(hours=5)
    assert clock.events == []


def test_an_operators_pause_on_top_of_the_owners_is_the_operators(agent):
    rule = agent.create(every="1h")["id"]
    agent.ok("pause_schedule", id=rule)
    scheduler.pause_job(rule)
    assert agent.refused("resume_schedule", id=rule)["code"] == "wrong_state"


def test_a_failed_job_shows_no_error_text(agent_for, clock):
    agent = agent_for(functions=["fail"])
    job = agent.create(delay="1m", function="fail")["id"]
    clock.advance(minutes=1)
    reply = agent.ok("get_schedule", id=job)
    assert reply["runs"][0]["status"] == "failed"
    assert "It broke" not in json.dumps(reply)


def test_pausing_an_owner_holds_later_schedules_and_keeps_individual_pauses(agent, agent_for, clock):
    ended = agent.create(delay="1m")["id"]
    clock.advance(minutes=1)
    running, paused = agent.create(every="1h")["id"], agent.create(every="1h")["id"]
    others = agent_for("user:8").create(every="1h")["id"]
    agent.ok("pause_schedule", id=paused)
    assert scheduler.pause_owner("user:7") == 2
    later = [agent.create(every="1h")["id"], scheduler.every(hours=1).config(owner="user:7").emit({}).job_id]
    assert agent.ok("snooze_schedule", id=ended, delay="5m")["schedule"]["next_times"] == []
    assert agent.refused("resume_schedule", id=running)["code"] == "wrong_state"
    clock.advance(minutes=90)
    assert [event["rule_id"] for event in clock.events] == [ended, others]
    assert scheduler.resume_owner("user:7") == 5
    clock.events.clear()
    clock.advance(minutes=30)
    fired = {event["rule_id"] for event in clock.events if event["type"] == "scheduler.fire"}
    assert fired == {running, others, *later}
    assert [scheduler.get_job(each).status for each in (paused, ended)] == ["paused", "missed"]


def test_forty_creates_at_once_against_a_quota_of_twenty_make_twenty(transactional_db):
    tools = AgentTools("user:7", max_active=20)
    replies = at_once([lambda: tools.call("create_schedule", {"title": "Tea", "delay": "1h"})] * 40)
    assert outcomes(replies) == ["ok"] * 20 + ["quota_exceeded"] * 20
    assert len(scheduler.query_jobs()) == 20


def test_creates_at_once_with_one_key_make_one_schedule(transactional_db):
    tools = AgentTools("user:7", max_active=1)
    replies = at_once([lambda: tools.call("create_schedule", {"title": "Tea", "delay": "1h", "key": "tea"})] * 8)
    assert {reply["schedule"]["id"] for reply in replies} == {job.job_id for job in scheduler.query_jobs()}
    assert len(scheduler.query_jobs()) == 1


def test_revivals_and_creates_at_once_share_one_quota(transactional_db):
    tools = AgentTools("user:7", max_active=3)
    ended = [scheduler.every(hours=1).config(owner="user:7").emit({}).job_id for _ in range(6)]
    for rule in ended:
        scheduler.cancel_job(rule)
    calls = [partial(tools.call, "update_schedule", {"id": rule, "every": "2h"}) for rule in ended]
    replies = at_once(calls + [partial(tools.call, "create_schedule", {"title": "Tea", "delay": "1h"})] * 6)
    assert outcomes(replies) == ["ok"] * 3 + ["quota_exceeded"] * 9


def test_no_create_slips_past_a_pause_of_its_owner(transactional_db):
    create = partial(AgentTools("user:7").call, "create_schedule", {"title": "Tea", "delay": "1h"})
    at_once([*[create] * 4, partial(scheduler.pause_owner, "user:7"), *[create] * 4])
    assert [job.status for job in scheduler.query_jobs()] == ["paused"] * 8


def test_agents_that_collect_at_once_get_each_event_once(transactional_db):
    tools = AgentTools("user:7")
    made = [tools.call("create_schedule", {"title": "Tea", "delay": "1ms"})["schedule"]["id"] for _ in range(12)]
    replies = at_once([partial(tools.call, "collect_due_events", {"limit": 4})] * 4)
    replies.append(tools.call("collect_due_events"))
    assert sorted(event["rule_id"] for reply in replies for event in reply["events"]) == sorted(made)
