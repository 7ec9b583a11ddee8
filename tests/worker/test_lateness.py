import pytest

from django_chronis import SchedulerWarning, scheduler
from django_chronis.testing import simulate
from tests.history import at, fresh, history, runs


def test_slots_run_in_order_at_their_own_time(clock):
    job = scheduler.every(minutes=5).run("note")
    clock.advance(minutes=15)
    assert history(job) == ["10:05 succeeded", "10:10 succeeded", "10:15 succeeded"]
    assert [run.started_at for run in runs(job)] == [at("10:05"), at("10:10"), at("10:15")]
    assert fresh(job).next_run_time == at("10:20")


def test_after_a_weekend_the_latest_slot_runs_and_one_run_counts_the_rest(db):
    with simulate("2027-01-08T17:59:30Z") as clock:
        job = scheduler.cron("* * * * *").run("note")
        clock.advance(seconds=30)
        clock.jump(hours=62, seconds=30)
        clock.advance()
    assert history(job) == ["01-08 18:00 succeeded", "01-08 18:01 missed x3719", "01-11 08:00 succeeded"]
    assert "No worker that serves it was up until 2027-01-11T08:00:30Z" in runs(job)[1].reason
    assert fresh(job).next_run_time == at("01-11 08:01")


@pytest.mark.parametrize(
    ("policy", "down", "ending"),
    [
        ("skip", 250, "the grace 1 minute). Of the slots due by then, only the latest is run."),
        ("skip", 290, "the grace 1 minute)."),
        ("run_once", 290, "only the latest is run."),
        ("run_all", 100_200, "only the latest 1,000 are run."),
    ],
)
def test_a_miss_says_when_later_slots_took_its_place(clock, policy, down, ending):
    job = scheduler.every(seconds=100).config(if_missed=policy, max_runs=1).run("note")
    clock.jump(seconds=down)
    clock.advance()
    assert runs(job)[0].reason.endswith(ending)


@pytest.mark.parametrize(("late", "outcome"), [(60, "succeeded"), (60.001, "missed")])
def test_the_grace_is_inclusive(clock, late, outcome):
    job = scheduler.on(hour=11).run("note")
    clock.jump(hours=1, seconds=late)
    clock.advance()
    assert history(job) == [f"11:00 {outcome}"]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("skip", ["11:00 missed x3"]),
        ("run_once", ["11:00 missed x2", "13:00 succeeded"]),
        ("run_all", ["11:00 succeeded", "12:00 succeeded", "13:00 succeeded"]),
    ],
)
def test_each_misfire_policy_accounts_for_every_slot(clock, journal, policy, expected):
    job = scheduler.every(hours=1).config(if_missed=policy).run("note")
    clock.jump(hours=3, minutes=30)
    clock.advance()
    assert history(job) == expected
    assert [entry["slot"][11:16] for entry in journal()] == [line[:5] for line in expected if "succ" in line]
    assert fresh(job).next_run_time == at("14:00")


def test_one_missed_daily_slot_gets_exactly_one_catch_up_run(clock):
    job = scheduler.cron("0 12 * * *").config(if_missed="run_all").run("note")
    clock.jump(hours=9)
    clock.advance(hours=1)
    assert history(job) == ["12:00 succeeded"]


def test_run_all_catches_up_on_a_thousand_slots_at_most(clock):
    job = scheduler.every(seconds=1).config(if_missed="run_all", max_runs=3).run("note")
    clock.jump(seconds=1060)
    clock.advance()
    assert history(job) == [
        "10:00:01 missed x60",
        "10:01:01 succeeded",
        "10:01:02 succeeded",
        "10:01:03 succeeded",
    ]


def test_a_one_shot_for_a_past_time_warns_and_ends_missed(clock, journal):
    with pytest.warns(SchedulerWarning, match="2027-01-04T09:00:00Z, which is past"):
        job = scheduler.once(when="2027-01-04T09:00").config(if_missed="skip").run("note")
    clock.advance()
    assert (fresh(job).status, history(job), journal()) == ("missed", ["09:00 missed"], [])
    assert "Its time had passed when it was created" in runs(job)[0].reason


def test_a_one_shot_for_a_past_time_runs_under_run_once(clock):
    job = scheduler.once(when="2027-01-04T09:00").config(if_missed="run_once").run("note")
    clock.advance()
    assert (fresh(job).status, history(job)) == ("completed", ["09:00 succeeded"])


def test_a_rule_that_was_away_emits_one_missed_event(clock):
    rule = scheduler.every(hours=1).emit({"n": 1}, title="tick")
    clock.jump(hours=3, minutes=30)
    clock.advance()
    assert clock.events == [
        {
            "type": "scheduler.missed",
            "rule_id": rule.job_id,
            "title": "tick",
            "scheduled_for": "2027-01-04T11:00:00Z",
            "detected_at": "2027-01-04T13:30:00Z",
            "missed_by_seconds": 9000,
            "payload": {"n": 1},
        }
    ]
    assert (history(rule), fresh(rule).next_run_time) == (["11:00 missed x3"], at("14:00"))


def test_slots_after_end_at_are_not_counted_as_missed(clock):
    job = scheduler.every(hours=1).config(end_at="2027-01-04T12:00").run("note")
    clock.jump(days=1)
    clock.advance()
    assert (history(job), fresh(job).status) == (["11:00 missed x2"], "completed")
