import json
import subprocess
import sys

import pytest
from asgiref.sync import async_to_sync
from django.db import OperationalError, connection

from django_chronis import AgentTools, InvalidScheduleError, scheduler
from django_chronis.testing import simulate

# The clock starts on Monday 2027-01-04 at 10:00 UTC, which is 19:00 in Seoul.


def test_a_delay_across_a_clock_change_is_elapsed_time_shown_with_its_offset(db):
    with simulate("2027-03-14T06:45:00Z"):
        tools = AgentTools(owner="user:7", timezone="America/New_York")
        reply = tools.call("create_schedule", {"title": "Tea", "delay": "30m", "message": "Ready"})
    assert reply == {
        "ok": True,
        "now": "2027-03-14T01:45:00-05:00",
        "timezone": "America/New_York",
        "schedule": {
            "id": reply["schedule"]["id"],
            "title": "Tea",
            "status": "scheduled",
            "description": "Once, at 2027-03-14 03:15 (America/New_York)",
            "timezone": "America/New_York",
            "next_times": ["2027-03-14T03:15:00-04:00"],
            "next_in": "30 minutes",
            "message": "Ready",
        },
    }
    assert scheduler.get_job(reply["schedule"]["id"]).next_run_time.isoformat() == "2027-03-14T07:15:00+00:00"


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ({"at": "2027-01-05 09:00"}, ["01-05T09:00"]),
        ({"at": "2027-01-05T09:00Z"}, ["01-05T18:00"]),
        ({"at": "2027-01-05T09:00", "timezone": "europe/berlin"}, ["01-05T17:00"]),
        ({"every": "2 hours", "max_runs": "2"}, ["01-04T21:00", "01-04T23:00"]),
        ({"every": "1d", "start_at": "2027-01-06T08:00", "end_at": "2027-01-07T12:00"}, ["01-06T08:00", "01-07T08:00"]),
        ({"cron": "30 8 * * thu-fri", "max_runs": 3.0}, ["01-07T08:30", "01-08T08:30", "01-14T08:30"]),
    ],
)
def test_times_are_read_and_shown_in_the_tools_zone(agent, timing, times):
    assert agent.create(**timing)["next_times"] == [f"2027-{time}:00+09:00" for time in times]


@pytest.mark.parametrize("count", [2, "2", "2-2", [2, 2]])
def test_a_random_count_is_understood_however_it_is_sent(agent, count):
    times = agent.create(random_window="09:00-12:00", random_count=count)["next_times"]
    assert [time[:10] for time in times] == ["2027-01-05", "2027-01-05", "2027-01-06"]


def test_unused_arguments_and_json_sent_as_text_are_understood(agent):
    unused = {"at": None, "every": "", "cron": " ", "function": "", "arguments": {}, "message": "", "max_runs": None}
    sent = json.dumps({"title": "Tea", "delay": "5m", "payload": '{"cups": 2}', **unused})
    job = scheduler.get_job(agent.tools.call("create_schedule", sent)["schedule"]["id"])
    assert (job.kind, job.payload, job.owner) == ("rule", {"cups": 2}, "user:7")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"at": "2027-01-04T18:59"}, "in the past: it is now 2027-01-04T19:00:00+09:00"),
        ({"at": "2026-06-01T09:00"}, "it is now 2027-01-04T19:00:00+09:00"),
        (
            {"every": "1h", "start_at": "2026-06-01T09:00"},
            "start_at is 2026-06-01T09:00:00+09:00, which is in the past",
        ),
        ({"delay": "5m", "every": "1h"}, "delay and every were given together. Choose one."),
        ({}, "exactly one of delay, at, every, cron, rrule, random_window"),
        ({"delay": 30}, "has no unit"),
        ({"delay": "0s"}, "longer than zero"),
        ({"at": "tomorrow at 9"}, "Use the form 2027-03-04T09:00"),
        ({"delay": "5m", "title": ""}, "needs title"),
        ({"delay": "5m", "owner": "user:8"}, "has no argument 'owner'"),
        ({"dealy": "5m"}, "Did you mean 'delay'?"),
        ({"delay": "5m", "timezone": "Asia/Soul"}, "Asia/Seoul"),
        ({"delay": "5m", "message": "a", "payload": {"b": 1}}, "Choose one"),
        ({"delay": "5m", "payload": "[1]"}, "a JSON object"),
        ({"delay": "5m", "payload": '{"a": NaN}'}, "JSON cannot hold"),
        ({"delay": "5m", "message": "x" * 2**21}, "larger than 1 MiB"),
        ({"delay": "5m", "arguments": {"name": "Ada"}}, "arguments go with function"),
        ({"delay": "5m", "function": "greet", "arguments": {"nmae": "Ada"}}, "do not fit greet"),
        ({"delay": "5m", "random_count": 2}, "goes with random_window"),
        ({"every": "5m", "max_runs": "three"}, "a whole number"),
    ],
)
def test_a_refusal_says_how_to_mend_the_call_and_stores_nothing(agent, arguments, said):
    error = agent.refused("create_schedule", **{"title": "Tea", **arguments})
    assert error["code"] == "invalid_arguments"
    assert said in error["message"]
    assert scheduler.query_jobs() == []


def test_an_unknown_tool_is_answered_with_the_nearest_and_the_time(agent):
    assert agent.tools.call("list_schedule", {}) == {
        "ok": False,
        "now": "2027-01-04T19:00:00+09:00",
        "timezone": "Asia/Seoul",
        "error": {
            "code": "unknown_tool",
            "message": "There is no tool 'list_schedule'. Did you mean 'list_schedules'?",
        },
    }
    assert agent.tools.call("get_current_time")["weekday"] == "Monday"


def test_an_offered_function_runs_with_its_arguments_and_no_other_can_be_named(agent, clock, journal):
    job = agent.create(delay="5m", function="greet", arguments={"name": "Ada"})
    agent.ok("update_schedule", id=job["id"], arguments='{"name": "Grace"}')
    assert agent.refused("update_schedule", id=job["id"], function="note")["code"] == "unknown_function"
    assert agent.refused("create_schedule", title="x", delay="5m", function="note")["code"] == "unknown_function"
    clock.advance(minutes=5)
    assert [entry["name"] for entry in journal()] == ["Grace"]
    assert agent.ok("get_schedule", id=job["id"])["runs"] == [
        {"scheduled_for": "2027-01-04T19:05:00+09:00", "status": "succeeded", "slots": 1}
    ]


def test_an_update_changes_only_what_it_names(agent):
    made = agent.create(every="1h", message="Stretch", key="stretch")
    assert agent.ok("update_schedule", id=made["id"], title="Up", message=None)["schedule"] == {**made, "title": "Up"}
    moved = agent.ok("update_schedule", id="stretch", at="2027-01-04T19:20")["schedule"]
    assert moved["next_times"][:2] == ["2027-01-04T19:20:00+09:00", "2027-01-04T20:20:00+09:00"]
    daily = agent.ok("update_schedule", id=made["id"], cron="0 9 * * *")["schedule"]
    assert (daily["next_times"][0], daily["message"]) == ("2027-01-05T09:00:00+09:00", "Stretch")


def test_next_times_leave_out_what_a_pause_will_skip(agent, clock):
    rule = agent.create(every="1h")["id"]
    assert agent.ok("pause_schedule", id=rule)["schedule"]["next_times"] == []
    promised = agent.ok("pause_schedule", id=rule, delay="150m")["schedule"]["next_times"]
    assert promised[0] == "2027-01-04T22:00:00+09:00"
    clock.advance(hours=3)
    assert [event["scheduled_for"] for event in clock.events] == ["2027-01-04T13:00:00Z"]
    assert agent.ok("resume_schedule", id=rule)["note"] == "It was not paused."


def test_a_reminder_that_has_fired_can_be_snoozed_but_not_cancelled(agent, clock):
    rule = agent.create(delay="5m", max_runs=1)["id"]
    clock.advance(minutes=6)
    assert agent.refused("cancel_schedule", id=rule)["code"] == "wrong_state"
    assert (
        "it is now 2027-01-04T19:06:00+09:00"
        in agent.refused("snooze_schedule", id=rule, until="2027-01-04")["message"]
    )
    assert agent.ok("snooze_schedule", id=rule, delay="10m")["schedule"]["next_times"] == ["2027-01-04T19:16:00+09:00"]
    assert agent.ok("cancel_schedule", id=rule)["schedule"]["status"] == "cancelled"
    assert agent.ok("cancel_schedule", id=rule)["note"] == "It was cancelled already."


def test_a_list_is_paged_and_leaves_out_long_payloads_and_ended_schedules(agent):
    ids = [agent.create(delay="5m", message="x" * 2000)["id"] for _ in range(4)]
    agent.ok("cancel_schedule", id=ids[0])
    first = agent.ok("list_schedules", limit="2")
    rest = agent.ok("list_schedules", limit=2, cursor=first["next_cursor"])
    assert [each["id"] for each in first["schedules"] + rest["schedules"]] == ids[1:]
    assert rest["next_cursor"] is None
    assert len(json.dumps(first)) < 2000
    assert len(agent.ok("list_schedules", include_ended="true")["schedules"]) == 4
    assert agent.ok("get_schedule", id=ids[1])["schedule"]["message"] == "x" * 2000


def test_collecting_gives_the_owners_fires_and_misses_once(agent, agent_for, clock):
    missed, fired = agent.create(delay="1m")["id"], agent.create(delay="10m", message="Now")["id"]
    other = agent_for("user:8")
    other.create(delay="10m")
    clock.jump(minutes=10)
    first = agent.ok("collect_due_events", limit=1)
    events = first["events"] + agent.ok("collect_due_events")["events"]
    assert [(each["type"], each["rule_id"]) for each in events] == [
        ("scheduler.missed", missed),
        ("scheduler.fire", fired),
    ]
    assert (events[1]["payload"], first["note"]) == ({"message": "Now"}, "There may be more. Call again.")
    assert agent.ok("collect_due_events")["events"] == []
    assert len(other.ok("collect_due_events")["events"]) == 1


def test_collecting_leaves_the_events_of_an_adapter_and_of_another_namespace(agent_for, clock, settings):
    settings.CHRONIS = {
        "ADAPTERS": {"bot": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver", "NAMESPACES": ["bot"]}}
    }
    bot, desk, phone = (agent_for(namespace=name) for name in ("bot", "desk", "phone"))
    for each in bot, desk, phone:
        each.create(delay="1m")
    clock.jump(minutes=1)
    assert bot.ok("collect_due_events")["events"] == []
    assert [event["namespace"] for event in desk.ok("collect_due_events")["events"]] == ["desk"]


def test_a_database_failure_is_a_reply_without_its_details(agent):
    def fail(execute, sql, params, many, context):
        raise OperationalError("password authentication failed")

    with connection.execute_wrapper(fail):
        error = agent.refused("list_schedules")
    assert error == {"code": "unavailable", "message": "The scheduler's database did not answer. Try again shortly."}


def test_both_forms_of_call_work_inside_an_event_loop(transactional_db):
    tools = AgentTools("user:7")

    async def converse():
        made = tools.call("create_schedule", {"title": "Tea", "delay": "1h"})
        return made, await tools.acall("list_schedules", {})

    made, listed = async_to_sync(converse)()
    assert [each["id"] for each in listed["schedules"]] == [made["schedule"]["id"]]


@pytest.mark.once
@pytest.mark.parametrize(
    "options",
    [
        *({"owner": owner} for owner in (None, "", " ", True, "a\n", "x" * 191)),
        {"owner": "a", "functions": "greet"},
        {"owner": "a", "timezone": "PST"},
        {"owner": "a", "max_active": -1},
        {"owner": "a", "min_interval": float("nan")},
    ],
)
def test_tools_cannot_be_made_without_an_owner_or_with_a_bad_option(options):
    with pytest.raises(InvalidScheduleError):
        AgentTools(**options)


@pytest.mark.once
def test_the_tools_work_in_a_script_with_no_site():
    script = """
import sys
from django.conf import settings
from django_chronis import AgentTools, InMemoryStorage, PollingScheduler

tools = AgentTools("me", scheduler=PollingScheduler(InMemoryStorage()))
tools.definitions("openai")
assert not settings.configured and "django.db" not in sys.modules
print(tools.call("create_schedule", {"title": "Tea", "every": "1h"})["schedule"]["description"])
"""
    done = subprocess.run([sys.executable, "-c", script], env={}, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Every hour\n", "")
