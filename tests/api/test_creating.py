import dataclasses
import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial, reduce

import pytest

from django_chronis import (
    FunctionNotRegisteredError,
    InvalidScheduleError,
    JobAlreadyExistsError,
    PollingScheduler,
    SchedulerWarning,
    scheduler,
)
from django_chronis.models import Schedule
from django_chronis.testing import simulate
from tests.conftest import START
from tests.history import at, fresh, history
from tests.schedules.trail import everything
from tests.site import jobs

HOURLY = scheduler.every(hours=1)


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


def test_a_job_tells_how_it_was_made(clock):
    job = scheduler.on(hour=9, minute=30).config(timezone="asia/seoul", metadata={"a": 1}).run(jobs.note, 1, func=2)
    assert job == fresh(job)
    assert (job.kind, job.status, job.name, job.args, job.kwargs) == ("job", "scheduled", "note", [1], {"func": 2})
    assert (job.trigger_type, job.trigger_args, job.timezone) == ("cron", {"hour": 9, "minute": 30}, "Asia/Seoul")
    assert "09:30" in job.description
    assert job.next_run_time.isoformat() == "2027-01-05T00:30:00+00:00"
    assert job.next_run_time_local.isoformat() == "2027-01-05T09:30:00+09:00"
    assert (job.priority, job.max_retries, job.retry_delay_seconds, job.timeout_seconds) == (5, 0, 60, None)
    assert (job.if_missed, job.misfire_threshold_seconds, job.overlap, job.payload) == ("skip", 60, "skip", None)
    assert (job.created_at, job.last_run_time, job.last_run_status, job.retry_count) == (at("10:00"), None, None, 0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        job.name = "other"


def test_a_rule_keeps_its_labels_and_its_payload_as_given(clock):
    payload = {"z": 1.0, "a": [2**70, "é😀\\u0000"], "deep": nested(29)}
    rule = HOURLY.config(owner="user:7").emit(payload, title="Hi 😀", namespace="bot", target="crm")
    assert (rule.kind, rule.name, rule.namespace, rule.target) == ("rule", "Hi 😀", "bot", "crm")
    assert json.dumps(fresh(rule).payload) == json.dumps(payload)


def test_builder_steps_come_in_any_order_and_change_no_earlier_builder(clock):
    shared = scheduler.config(retry=3)
    made = [shared.every(minutes=5).config(priority=9), shared.once(at("11:00")), HOURLY.config(retry=1), HOURLY]
    assert [(job.max_retries, job.priority) for job in (each.run("note") for each in made)] == [
        (3, 9),
        (3, 5),
        (1, 5),
        (0, 5),
    ]


def test_the_direct_calls_take_the_long_spellings(clock):
    options = {"max_retries": 1, "retry_delay_seconds": 2, "timeout_seconds": 3, "misfire_threshold_seconds": 4}
    made = [
        scheduler.create_interval_job("note", hours=1, args=(1,), **options),
        scheduler.create_cron_job(func="note", hour=11, kwargs={"a": 1}, **options),
        scheduler.create_date_job(jobs.note, "2027-01-04T11:00:00", **options),
    ]
    assert [job.trigger_type for job in made] == ["interval", "cron", "date"]
    assert (made[0].args, made[1].kwargs) == ([1], {"a": 1})
    for job in made:
        assert job.next_run_time == at("11:00")
        assert options.items() <= vars(job).items()


def test_the_sites_settings_give_the_defaults(clock, settings):
    settings.TIME_ZONE, settings.CHRONIS = "Asia/Seoul", {"GRACE": 0.5, "IF_MISSED": "run_all"}
    job = HOURLY.run("note")
    assert (job.timezone, job.misfire_threshold_seconds, job.if_missed) == ("Asia/Seoul", 0.5, "run_all")


def test_a_naive_datetime_is_the_processes_local_time_unless_a_zone_makes_that_unclear(db, settings):
    settings.TIME_ZONE = "America/New_York"  # Django sets the process's zone to it.
    soon = scheduler.once(datetime.now() + timedelta(hours=1))
    assert abs(soon.run("note").next_run_time - datetime.now(UTC) - timedelta(hours=1)) < timedelta(minutes=5)
    with pytest.raises(InvalidScheduleError, match=r"ambiguous.*pass the string.*aware datetime"):
        soon.config(timezone="Asia/Seoul").run("note")


@pytest.mark.parametrize(
    ("builder", "slots"),
    [
        (HOURLY, ["11:00", "12:00", "13:00"]),
        (scheduler.on(minute=0), ["11:00", "12:00", "13:00"]),
        (HOURLY.config(start_at=at("08:30")), ["10:30", "11:30", "12:30"]),
        (HOURLY.config(start_at=at("15:00"), max_runs=2), ["15:00", "16:00"]),
        (scheduler.on(minute=0).config(start_at=at("15:00"), end_at=at("16:00")), ["15:00", "16:00"]),
        (HOURLY.config(end_at=at("09:00")), []),
        (scheduler.once(at("10:00")), []),
        (scheduler.once(at("10:01")), ["10:01"]),
    ],
)
def test_a_preview_gives_the_slots_strictly_after_and_stores_nothing(db, builder, slots):
    assert builder.preview(3, after=at("10:00")) == [at(slot) for slot in slots]
    assert not Schedule.objects.exists()


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: HOURLY.config(timezone="Europe/Berlim").run("note"), "'Europe/Berlim'.*'Europe/Berlin'"),
        (lambda: HOURLY.config(timezone="").run("note"), "''"),
        (lambda: scheduler.cron("0 0 30 2 *").run("note"), "never"),
        (lambda: scheduler.every(seconds=0.5).run("note"), "of 0.5 seconds.*at least 1 second"),
        (lambda: scheduler.every().run("note"), "needs a length"),
        (lambda: scheduler.on().run("note"), "hour"),
        (lambda: scheduler.once(None).run("note"), "None is not a time"),
        (lambda: scheduler.config(retry=1).run("note"), "no timing"),
        (lambda: HOURLY.on(hour=1), "has a timing already"),
        (lambda: HOURLY.config(retries=1), "'retries'.*Did you mean"),
        (lambda: HOURLY.config(retry=1, max_retries=2), "repeats"),
        (lambda: scheduler.create_interval_job("note", hour=1), "'hour'.*'hours'"),
        (lambda: scheduler.create_interval_job("note", hours=1, args="abc"), "'abc'.*a list"),
        (lambda: HOURLY.config(priority=11).run("note"), "11.*0 to 10"),
        (lambda: HOURLY.config(retry=True).run("note"), "True.*whole number"),
        (lambda: HOURLY.config(timeout=0).run("note"), "0.*above 0"),
        (lambda: HOURLY.config(jitter=float("nan")).run("note"), "nan"),
        (lambda: HOURLY.config(if_missed="all").run("note"), "'all'.*'run_all'"),
        (lambda: HOURLY.config(owner="").run("note"), "owner is ''"),
        (lambda: HOURLY.config(job_id="a/b").run("note"), "'a/b'.*no slash"),
        (lambda: HOURLY.config(job_id="a ").run("note"), "'a '"),
        (lambda: HOURLY.config(job_id="a" * 191).run("note"), "191.*190"),
        (lambda: HOURLY.config(end_at=at("10:30")).run("note"), "never fire.*end_at later"),
        (lambda: HOURLY.emit(title="a" * 501), "501.*500"),
        (lambda: HOURLY.emit([1]), r"\[1\].*JSON object"),
        (lambda: HOURLY.emit(nested(31)), "more than 30 deep"),
        (lambda: HOURLY.emit({"a": "é" * 600_000}), "1 MiB"),
        (lambda: HOURLY.run("note", [[0] * 10_000] * 10_000), "1 MiB"),
        (lambda: HOURLY.run("note", sizes={1}), r"kwargs\['sizes'\] is a set"),
        (lambda: HOURLY.emit({"price": Decimal("1.5")}), r"payload\['price'\] is a Decimal"),
        (lambda: HOURLY.run("note", {1: 2}), "key 1"),
        (lambda: HOURLY.run("note", float("inf")), r"args\[0\] is inf"),
        (lambda: HOURLY.run("note", "a\0"), "NUL"),
        (lambda: HOURLY.config(metadata={"\ud800": 1}).run("note"), "surrogate"),
        (lambda: scheduler.register_job_function("a\0", print), "control"),
        (lambda: scheduler.register_job_function("a", "print"), "cannot be called"),
    ],
)
def test_bad_input_names_the_value_and_the_mend_and_stores_nothing(db, make, told):
    with simulate(START), pytest.raises(InvalidScheduleError, match=told):
        make()
    assert everything() == [[], [], [], []]


def test_values_at_the_limits_are_stored(db):
    label = "😀" * 190
    builder = HOURLY.config(job_id=label, owner=label)
    rule = builder.emit({"a": "x" * (2**20 - 8)}, title="😀" * 500, namespace=label, target=label)
    assert fresh(rule) == rule


def test_ids_compare_exactly_and_a_taken_one_leaves_the_transaction_usable(db):
    ids = ["Ab1", "ab1", "áb1", "😀", "😁"]
    for job_id in ids:
        HOURLY.config(job_id=job_id).run("note")
    with pytest.raises(JobAlreadyExistsError, match="replace=True"):
        HOURLY.config(job_id="ab1").emit()
    assert [scheduler.get_job(job_id).job_id for job_id in ids] == ids
    assert (scheduler.get_job("AB1"), scheduler.get_job("ab1 ")) == (None, None)


def test_a_one_shot_for_a_past_time_is_late_with_a_warning_at_the_callers_line(clock):
    with pytest.warns(SchedulerWarning, match="missed") as caught:
        missed = scheduler.once(at("09:00")).config(if_missed="skip").run("note")
    assert caught[0].filename == __file__
    late = scheduler.once(at("09:59")).config(if_missed="skip").run("note")
    clock.advance()
    assert (fresh(missed).status, fresh(late).status) == ("missed", "completed")


def test_the_sites_scheduler_refuses_a_callable_that_other_processes_could_not_find(db):
    with pytest.raises(FunctionNotRegisteredError, match=r"@scheduler\.function"):
        HOURLY.run(lambda: None)
    with pytest.raises(FunctionNotRegisteredError, match=r"@scheduler\.callback"):
        HOURLY.config(on_failure=print).run("note")
    assert not Schedule.objects.exists()
    with pytest.warns(SchedulerWarning, match="Did you mean 'note'"):
        assert HOURLY.run("nots").function == "nots"


def test_a_hand_made_scheduler_tells_look_alike_callables_apart(db):
    own, calls = PollingScheduler(), []
    with simulate(START, scheduler=own) as clock:
        for function in (
            (lambda: calls.append(1)),
            (lambda: calls.append(2)),
            *(partial(calls.append, n) for n in (3, 4)),
        ):
            own.once(at("11:00")).run(function)
        clock.advance(hours=1)
    assert sorted(calls) == [1, 2, 3, 4]


def test_a_decorated_function_stays_itself_and_is_known_by_its_dotted_name(clock):
    def report():
        return 7

    assert scheduler.function(report) is report
    assert scheduler.on(hour=11)(report) is report
    clock.advance(hours=1)
    assert history(f"{__name__}.{report.__qualname__}") == ["11:00 succeeded"]


def test_jobs_declared_by_a_factory_each_call_their_own_closure(clock):
    calls = []

    def declare(region):
        @HOURLY.config(job_id=region)
        def sync():
            calls.append(region)

    for region in "eu", "us", "asia":
        declare(region)
    clock.advance(hours=1)
    assert sorted(calls) == ["asia", "eu", "us"]


def test_two_declarations_under_one_id_are_refused_even_from_one_line():
    def declare(hour):
        scheduler.on(hour=hour)(jobs.note)

    declare(1)
    declare(1)
    with pytest.raises(InvalidScheduleError, match="its own config"):
        declare(2)


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("when", ["2027-11-07T06:30:00+00:00", "2027-03-01T09:00:00.250+05:30"])
def test_a_one_shot_at_an_instant_is_stored_alike_whether_or_not_its_zone_is_named(clock, settings, zone, when):
    settings.TIME_ZONE = zone
    builder = scheduler.once(datetime.fromisoformat(when))
    builder.run("note")
    builder.config(timezone=zone).run("note")
    short, long = ({**row, "id": 0, "job_id": "", "stamp": 0} for row in Schedule.objects.values())
    assert short == long


@pytest.mark.parametrize(("zone", "after", "field"), [("EST", None, "timezone"), ("UTC", "soon", "after")])
def test_a_refused_preview_names_its_field(db, zone, after, field):
    with pytest.raises(InvalidScheduleError) as refused:
        scheduler.on(hour=1).config(timezone=zone).preview(after=after)
    assert refused.value.field == field
