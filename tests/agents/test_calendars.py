"""Rules, exclusions and skips through the tools, and each claim that the definitions make about them."""

import re

import pytest

from django_chronis import scheduler
from django_chronis.agents.definitions import TOOLS

# The clock starts on Monday 2027-01-04 at 10:00 UTC, which is 19:00 in Seoul.

DAILY = "0 9 * * *"
FORTNIGHTLY, THIRD_WEEKDAY = re.findall("'(FREQ.*?)'", TOOLS["create_schedule"].parameters["rrule"].description)


def times(schedule):
    return ", ".join(time[5:16].replace("T", " ") for time in schedule["next_times"])


def after(agent, tool, schedule, **arguments):
    return agent.ok(tool, id=schedule["id"], **arguments)["schedule"]


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        ({"cron": "0 9 L * *"}, "01-31 09:00, 02-28 09:00, 03-31 09:00"),
        ({"cron": "0 9 LW * *"}, "01-29 09:00, 02-26 09:00, 03-31 09:00"),
        ({"cron": "0 9 * * fri#2"}, "01-08 09:00, 02-12 09:00, 03-12 09:00"),
        ({"cron": "0 9 13 * fri"}, "01-08 09:00, 01-13 09:00, 01-15 09:00"),
        ({"cron": "0 9 31 * *"}, "01-31 09:00, 03-31 09:00, 05-31 09:00"),
        ({"cron": DAILY, "end_at": "2027-01-07"}, "01-05 09:00, 01-06 09:00"),
        ({"rrule": FORTNIGHTLY}, "01-08 09:00, 01-22 09:00, 02-05 09:00"),
        ({"rrule": FORTNIGHTLY, "start_at": "2027-01-15T09:00"}, "01-15 09:00, 01-29 09:00, 02-12 09:00"),
        ({"rrule": THIRD_WEEKDAY}, "01-05 09:00, 02-03 09:00, 03-03 09:00"),
        ({"rrule": ["DTSTART:20270105T083000", "RRULE:FREQ=DAILY;COUNT=2"]}, "01-05 08:30, 01-06 08:30"),
        ({"rrule": '["RRULE:FREQ=DAILY;COUNT=3;BYHOUR=22", "EXDATE:20270105"]'}, "01-04 22:00, 01-06 22:00"),
        ({"cron": DAILY, "exclude": ["2027-01-05..2027-01-07", "sat"]}, "01-08 09:00, 01-10 09:00, 01-11 09:00"),
        ({"cron": "0 7,22 * * *", "exclude": ["22:00-07:00"]}, "01-05 07:00, 01-06 07:00, 01-07 07:00"),
        ({"every": "5h", "exclude": ["22:00-07:00"], "if_excluded": "after"}, "01-05 07:00, 01-05 10:00, 01-05 15:00"),
        ({"at": "2027-01-18T09:00", "exclude": ["weekends", "holidays:US"], "if_excluded": "Before"}, "01-15 09:00"),
    ],
)
def test_a_timing_fires_as_the_definitions_say(agent, timing, expected):
    assert times(agent.create(**timing)) == expected


def test_every_example_of_an_exclusion_is_accepted(agent):
    examples = re.findall("'(.*?)'", TOOLS["create_schedule"].parameters["exclude"].description)
    assert agent.create(cron=DAILY, exclude=examples)["exclude"] == examples


@pytest.mark.parametrize("sent", [["tue", "wed"], '["tue", "wed"]', "tue, wed", ["tue,wed", "", None]])
def test_a_list_is_understood_however_it_is_sent(agent, sent):
    made = agent.create(cron=DAILY, exclude=sent)
    assert (made["exclude"], made["if_excluded"], times(made)[:5]) == (["tue", "wed"], "skip", "01-07")


@pytest.mark.parametrize("unused", [[], "[]", [""], "", None])
def test_an_empty_list_is_unused_and_removes_nothing(agent, unused):
    made = agent.create(cron=DAILY, exclude=["tue"], if_excluded="after")
    assert after(agent, "update_schedule", made, exclude=unused, clear=unused) == made
    plain = agent.create(cron=DAILY, exclude=unused, if_excluded="skip", rrule=[])
    assert scheduler.get_job(plain["id"]).trigger_args == {"cron": DAILY}


def test_exclusions_outlast_a_new_timing_and_a_new_list_replaces_them(agent):
    made = agent.create(cron=DAILY, exclude="tue")
    ruled = after(agent, "update_schedule", made, rrule="FREQ=DAILY;BYHOUR=8")
    assert (ruled["rrule"], times(ruled)[:11]) == ("FREQ=DAILY;BYHOUR=8", "01-06 08:00")
    assert times(after(agent, "update_schedule", made, exclude=["wed"])) == "01-05 08:00, 01-07 08:00, 01-08 08:00"
    assert times(after(agent, "update_schedule", made, at="2027-01-07T12:00")) == "01-07 12:00"


def test_clear_removes_the_fields_that_it_names(agent):
    bounds = {"start_at": "2027-02-01", "end_at": "2027-03-01", "max_runs": 1}
    made = agent.create(cron=DAILY, exclude=["tue"], if_excluded="after", **bounds)
    assert made.keys() - after(agent, "update_schedule", made, clear="max_runs").keys() == {"max_runs"}
    cleared = after(agent, "update_schedule", made, clear='["end_at", "start_at", "exclude"]')
    assert made.keys() - cleared.keys() == {*bounds, "exclude", "if_excluded"}
    assert times(cleared) == "01-05 09:00, 01-06 09:00, 01-07 09:00"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"clear": ["title"]}, "'title'"),
        ({"clear": ["max_runs"], "max_runs": 3}, "both given and in clear"),
        ({"exclude": [6]}, "a list of strings"),
        ({"exclude": '["sat"'}, "a JSON list of strings"),
        ({"exclude": ["holidays:Germny"]}, "Did you mean 'holidays:DE'?"),
        ({"exclude": ["08:00-10:00"]}, "leaves nothing"),
        ({"if_excluded": "later"}, "'later'"),
        ({"rrule": "FREQ=DAILY", "at": "2027-02-01T09:00"}, "use rrule with start_at"),
        ({"rrule": "every other friday"}, "Use a rule such as"),
    ],
)
def test_a_refused_update_says_why_and_changes_nothing(agent, arguments, said):
    made = agent.create(cron=DAILY)
    assert said in agent.refused("update_schedule", id=made["id"], title="New", **arguments)["message"]
    assert after(agent, "get_schedule", made) == made


def test_an_unknown_zone_in_a_rule_is_not_taken_for_the_users(agent):
    rule = "DTSTART;TZID=Customized Time Zone:20270105T103500\nRRULE:FREQ=WEEKLY"
    assert "with timezone" in agent.refused("create_schedule", title="Tea", rrule=rule)["message"]
    assert times(agent.create(rrule=rule, timezone="Europe/Berlin"))[:11] == "01-05 18:35"


@pytest.mark.parametrize(
    ("timing", "said"),
    [
        ({"every": "2w"}, "shifts when the clocks change. To keep the same local time"),
        ({"every": "24h", "exclude": ["sun"]}, "cron, as in '0 9 * * *', or an rrule"),
        ({"cron": "0 9 1-7 * mon"}, "make the day field * and use a weekday such as fri#2"),
        ({"rrule": "FREQ=WEEKLY;BYDAY=FR"}, "due at midnight"),
        ({"rrule": "DTSTART:20270105T090000Z\nRRULE:FREQ=DAILY"}, "names the zone UTC"),
    ],
)
def test_a_note_says_what_was_likely_not_meant(agent, timing, said):
    assert agent.ok("create_schedule", title="Tea", **timing)["note"].count(said) == 1
    plain = agent.ok("create_schedule", title="Tea", cron=DAILY)
    assert "note" not in plain
    if "UTC" not in said:
        assert said in agent.ok("update_schedule", id=plain["schedule"]["id"], **timing)["note"]


def test_a_step_on_a_weekday_is_refused_with_the_rule_for_every_other_week(agent):
    assert FORTNIGHTLY in agent.refused("create_schedule", title="Tea", cron="0 9 * * fri/2")["message"]


def test_max_runs_counts_past_fires_even_under_a_new_timing(agent, clock):
    made = agent.create(every="1h")
    clock.advance(hours=2)
    assert after(agent, "get_schedule", made)["fires_so_far"] == 2
    assert times(after(agent, "update_schedule", made, cron=DAILY, max_runs=3)) == "01-05 09:00"


def test_a_pause_includes_its_end(agent, clock):
    made = agent.create(cron=DAILY)
    assert times(after(agent, "pause_schedule", made, until="2027-01-06"))[:11] == "01-06 09:00"
    assert times(after(agent, "pause_schedule", made, until="2027-01-06T09:00"))[:11] == "01-07 09:00"
    clock.advance(days=3)
    assert [event["scheduled_for"] for event in clock.events] == ["2027-01-07T00:00:00Z"]


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        ({"cron": DAILY}, "01-04 20:00, 01-05 09:00, 01-06 09:00"),
        ({"rrule": FORTNIGHTLY}, "01-04 20:00, 01-08 09:00, 01-22 09:00"),
        ({"every": "3h"}, "01-04 20:00, 01-04 23:00, 01-05 02:00"),
        ({"every": "3h", "exclude": ["sun"]}, "01-04 20:00, 01-04 22:00, 01-05 01:00"),
        ({"cron": DAILY, "function": "greet", "arguments": {"name": "Ada"}}, "01-05 09:00, 01-06 09:00, 01-07 09:00"),
    ],
)
def test_a_snooze_to_an_earlier_time_adds_a_fire_and_drops_none(agent, timing, expected):
    assert times(after(agent, "snooze_schedule", agent.create(**timing), delay="1h")) == expected


@pytest.mark.parametrize(
    "timing",
    [
        {"rrule": "FREQ=MINUTELY;INTERVAL=30"},
        {"rrule": "FREQ=YEARLY;BYMONTH=6;BYHOUR=9;BYMINUTE=0,5"},
        {"rrule": "RRULE:FREQ=DAILY;BYHOUR=9\nRDATE:20270901T090500"},
        {"cron": "0 5,7 * * *", "exclude": ["22:00-06:55"], "if_excluded": "after"},
    ],
)
def test_min_interval_binds_rules_and_moved_slots(agent_for, timing):
    agent = agent_for(min_interval="1h")
    assert agent.refused("create_schedule", title="Tea", **timing)["code"] == "quota_exceeded"
    assert agent.refused("update_schedule", id=agent.create(cron=DAILY)["id"], **timing)["code"] == "quota_exceeded"


def test_min_interval_binds_the_removal_of_an_exclusion(agent_for):
    agent = agent_for(min_interval="1h")
    made = agent.create(cron="0,5 9 * * *", exclude=["09:01-10:00"])
    assert agent.refused("update_schedule", id=made["id"], clear=["exclude"])["code"] == "quota_exceeded"


@pytest.mark.parametrize("timing", [{"cron": DAILY}, {"cron": "0 19 * * *", "timezone": "America/New_York"}])
@pytest.mark.parametrize(
    ("given", "days"),
    [
        ({}, "06 07 08"),
        ({"at": "2027-01-06T09:00"}, "05 07 08"),
        ({"at": "2027-01-06T09:00:00+09:00"}, "05 07 08"),
        ({"at": "2027-01-06"}, "05 07 08"),
        ({"at": "2027-01-06", "until": "2027-01-08"}, "05 09 10"),
        ({"until": "2027-01-07T09:00"}, "08 09 10"),
    ],
)
def test_a_skip_is_read_in_the_tools_zone_and_the_same_call_undoes_it(agent, timing, given, days):
    made = agent.create(**timing)
    skipped = after(agent, "skip_schedule", made, undo="false", **given)
    assert (times(skipped), len(skipped["skips"])) == (", ".join(f"01-{day} 09:00" for day in days.split()), 1)
    assert after(agent, "skip_schedule", made, undo=True, **given) == made


def test_a_skipped_fire_gives_no_event_and_an_undo_leaves_the_other_skips(agent, clock):
    made = agent.create(cron=DAILY)
    for day in "05", "06", "07":
        after(agent, "skip_schedule", made, at=f"2027-01-{day}")
    assert after(agent, "skip_schedule", made, at="2027-01-06", until="2027-01-09", undo=True)["skips"] == [
        {"at": "2027-01-05T00:00:00+09:00", "until": "2027-01-05T23:59:59+09:00"}
    ]
    clock.advance(days=2)
    assert [run["status"] for run in agent.ok("get_schedule", id=made["id"])["runs"]] == ["emitted", "skipped"]


def test_a_skip_that_does_nothing_or_cannot_be_meant_says_so(agent):
    rule = agent.create(cron="0 9 * * fri", timezone="Europe/Berlin")["id"]
    assert agent.ok("skip_schedule", id=rule, at="2027-01-08", undo=True)["note"] == "Nothing is skipped then."
    assert "has no slot in that time" in agent.ok("skip_schedule", id=rule, at="2027-01-06")["note"]
    assert "in the past" in agent.refused("skip_schedule", id=rule, at="2026-01-08")["message"]
    assert "Give yours in Asia/Seoul" in agent.refused("skip_schedule", id=rule, at="2027-01-08T09:00")["message"]


@pytest.mark.parametrize("given", [{}, {"at": "2027-01-05"}])
def test_an_operators_skip_is_shown_and_cannot_be_undone(agent, given):
    made = agent.create(cron=DAILY)
    scheduler.skip_job(made["id"])
    assert agent.refused("skip_schedule", id=made["id"], undo=True, **given)["code"] == "wrong_state"
    assert len(after(agent, "get_schedule", made)["skips"]) == 1


def test_a_list_leaves_out_a_long_list_of_exclusions(agent):
    made = agent.create(cron=DAILY, exclude=[f"2027-03-{day:02}" for day in range(1, 31)])
    assert "get_schedule shows it" in agent.ok("list_schedules")["schedules"][0]["exclude"]
    assert len(after(agent, "get_schedule", made)["exclude"]) == 30
