"""Turning one schedule's due slots into runs: lateness first, then overlap."""

from collections.abc import Callable
from datetime import datetime

from django_chronis.events.envelope import fire_event, missed_event
from django_chronis.models import Run, Schedule
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import RunStatus
from django_chronis.timing import Trigger, describe_duration, format_utc
from django_chronis.timing.lateness import CATCH_UP_LIMIT, Passed, judge, passed, too_late

Watched = Callable[[Schedule, bool], datetime]
"""Since when the schedule has been polled for without a break: by this worker, or (True) by any."""


def make_runs(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, due_by: datetime, watched: Watched) -> None:
    first = schedule.next_slot
    assert first is not None
    # Jitter delays a slot. It must make it neither late nor one of two that are due.
    jitter = (schedule.due_at or first) - first
    until = max(first, min(due_by - jitter, schedule.end_at or due_by))

    # A slot is judged as of when it could first be seen, not when its turn came: a backlog is no misfire.
    seen_at = min(max(watched(schedule, False), schedule.armed_at), due_by) - jitter
    if first <= seen_at:
        seen_at = min(max(watched(schedule, True), schedule.armed_at), due_by) - jitter

    if schedule.is_rule:
        following = _emit(unit, schedule, trigger, first, until, seen_at)
    else:
        idle = not schedule.open_runs
        following = _late(unit, schedule, trigger, first, until, seen_at) if first <= seen_at else first
        following = _timely(unit, schedule, trigger, following, until, idle=idle)
    unit.set_next_slot(schedule, following, trigger)


def _late(
    unit: UnitOfWork, job: Schedule, trigger: Trigger, first: datetime, until: datetime, seen_at: datetime
) -> datetime | None:
    grace = job.misfire_threshold_seconds
    verdict = judge(trigger, first, min(until, seen_at), seen_at=seen_at, policy=job.if_missed, grace=grace)
    if verdict.missed:
        reason = _why_missed(job, seen_at)
        if kept := len(verdict.to_run):  # Then the grace is not the cause: these slots may be well within it.
            reason += f" Of the slots due by then, only the latest {'is' if kept == 1 else f'{kept:,} are'} run."
        unit.pass_over(job, verdict.missed, RunStatus.MISSED, reason)
    catch_up = job.if_missed == "run_all" and (len(verdict.to_run) > 1 or too_late(first, seen_at, grace))
    for slot in verdict.to_run:
        if job.within_bounds(slot) is None:
            break
        if not catch_up and (blocker := _blocker(unit, job)):
            _skip(unit, job, Passed(slot, slot, 1), blocker)
        else:
            _open(unit, job, slot, catch_up=catch_up)
    return trigger.next_after(verdict.last)


def _timely(
    unit: UnitOfWork, job: Schedule, trigger: Trigger, slot: datetime | None, until: datetime, *, idle: bool
) -> datetime | None:
    # Under run_all, slots that piled up behind other jobs' work overlapped with nothing of their own.
    in_turn = idle and job.if_missed == "run_all"
    for _ in range(CATCH_UP_LIMIT):
        if slot is None or slot > until or job.within_bounds(slot) is None:
            break
        if not in_turn and (blocker := _blocker(unit, job)):
            slots = passed(trigger, slot, until)
            _skip(unit, job, slots, blocker)
            return trigger.next_after(slots.last)
        _open(unit, job, slot)
        slot = trigger.next_after(slot)
    return slot


def _emit(
    unit: UnitOfWork, rule: Schedule, trigger: Trigger, first: datetime, until: datetime, seen_at: datetime
) -> datetime | None:
    slots = passed(trigger, first, until)
    if blocker := _blocker(unit, rule):
        _skip(unit, rule, slots, blocker)
        return trigger.next_after(slots.last)
    run = unit.open_run(rule, first, slots=slots.count, last_slot=slots.last if slots.count > 1 else None)
    if too_late(first, seen_at, rule.misfire_threshold_seconds):
        run.event_json, run.reason = missed_event(rule, run, unit.now), _why_missed(rule, seen_at)
    else:
        run.event_json = fire_event(rule, run, unit.now)
        rule.slots_run += 1
    return trigger.next_after(slots.last)


def _open(unit: UnitOfWork, job: Schedule, slot: datetime, *, catch_up: bool = False) -> None:
    unit.open_run(job, slot, catch_up=catch_up)
    job.slots_run += 1


def _blocker(unit: UnitOfWork, schedule: Schedule) -> Run | None:
    """The unfinished run that leaves no place for another."""
    # A one-shot has no later slot to make up for this one, so it waits instead.
    if not schedule.open_runs or schedule.is_one_shot or schedule.overlap == "allow":
        return None
    places = 2 if schedule.overlap == "queue" else 1
    runs = unit.unfinished(schedule)
    return runs[0] if len(runs) >= places else None


def _skip(unit: UnitOfWork, schedule: Schedule, slots: Passed, blocker: Run) -> None:
    state = "its event was undelivered" if schedule.is_rule else "it was unfinished"
    unit.pass_over(schedule, slots, RunStatus.SKIPPED, f"Overlapped with {blocker.id}: {state}.")


def _why_missed(schedule: Schedule, seen_at: datetime) -> str:
    first = schedule.next_slot or seen_at
    grace = describe_duration(schedule.misfire_threshold_seconds)
    policy = f"the grace is {grace}" if schedule.is_rule else f"if_missed is {schedule.if_missed}, the grace {grace}"
    if too_late(first, schedule.armed_at, schedule.misfire_threshold_seconds):
        armed = format_utc(schedule.armed_at)
        return f"Its time had passed when it was created, changed or resumed at {armed} ({policy})."
    who = "consumer that takes it" if schedule.is_rule else "worker that serves it"
    return f"No {who} was up until {format_utc(seen_at)} ({policy})."
