"""Running the slots of a past span: which they are, storing their runs, and cancelling those."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Q

from django_chronis import values
from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, concerning
from django_chronis.events.envelope import fire_event
from django_chronis.models import Change, Schedule
from django_chronis.models.run import BACKFILLED, RunQuerySet
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.edit_transaction import edit, readable_trigger, record_change, wrong_state
from django_chronis.schedules.queries import find, runs_of
from django_chronis.schedules.spans import first_unrecorded
from django_chronis.statuses import SUCCESSES, UNFINISHED, Cause, Origin, RunStatus
from django_chronis.storable import decoded
from django_chronis.timing import TICK, Trigger, format_utc, parse_day, parse_time, slots_between
from django_chronis.timing.wall_slots import resolve

MOST_SLOTS = 10_000
_TIMING = {"trigger_type", "trigger_args", "timezone", "start_at"}  # As the audit trail names them.


@dataclass(frozen=True)
class Backfill:
    """The `slots` that get a run, oldest first, and how many others in the span are left out, by cause."""

    schedule: Schedule
    start: datetime
    end: datetime
    slots: list[datetime]
    succeeded: int
    unfinished: int  # They have a run that is pending or running, or a worker has yet to look at them.
    warnings: list[str]


def plan_backfill(caller: Caller, job_id: str, start: object, end: object, *, again: bool = False) -> Backfill:
    """What `backfill` would do now. It raises as that would."""
    return plan_for(caller, find(caller, job_id), start, end, again, caller.store.now())


def check_is_operator(caller: Caller, schedule: Schedule) -> None:
    """Quotas bound how often an owner's schedules fire, and one backfill would get round all of them."""
    if caller.owner is not None:
        raise InvalidJobStateError(f"Only the site's operators can backfill {schedule.job_id}. Ask one of them.")


def plan_for(caller: Caller, schedule: Schedule, start: object, end: object, again: bool, now: datetime) -> Backfill:
    values.flag("again", again)
    check_is_operator(caller, schedule)
    if schedule.is_set_aside:
        raise wrong_state(schedule, "backfilled", "Update it with a new time first.")
    zone = readable_trigger(schedule, "backfilled").zone
    first, last = _span(start, end, zone, now)
    slots = slots_between(_timing_at(caller, schedule, first), first, last, MOST_SLOTS)
    if slots is None:
        raise InvalidScheduleError(
            f"{schedule.job_id} has more than {MOST_SLOTS:,} slots from {format_utc(first)} to {format_utc(last)}, "
            "which is the most for one backfill. Choose a shorter span.",
            field="start",
        )
    unfinished = _with_run(caller, schedule, slots, UNFINISHED) | _left_to_workers(schedule, slots)
    succeeded = set() if again else _succeeded(caller, schedule, slots) - unfinished
    chosen = [slot for slot in slots if slot not in unfinished and slot not in succeeded]
    if chosen and not again:
        _check_not_pruned(caller, schedule, chosen)
        _check_not_retimed(caller, schedule, (first, last), slots, chosen)
    warnings = _warnings(schedule) if chosen else []
    return Backfill(schedule, first, last, chosen, len(succeeded), len(unfinished), warnings)


def _span(start: object, end: object, zone: ZoneInfo, now: datetime) -> tuple[datetime, datetime]:
    """A date stands for its whole day. The span stops at the present."""
    with concerning("start"):
        first = resolve(datetime.combine(day, time()), zone) if (day := parse_day(start)) else parse_time(start, zone)
    with concerning("end"):
        if day := parse_day(end):
            last = resolve(datetime.combine(day + timedelta(days=1), time()), zone) - TICK
        elif not (last := parse_time(end, zone)).microsecond:
            last += timedelta(seconds=1) - TICK  # An interval's slots have fractions that no page or command shows.
    if last < first:
        raise InvalidScheduleError(
            f"The span ends at {format_utc(last)}, which is before its start, {format_utc(first)}. Swap the two.",
            field="end",
        )
    if first > now:
        raise InvalidScheduleError(
            f"The span starts at {format_utc(first)}, which is in the future: it is now {format_utc(now)}. "
            "Choose an earlier start.",
            field="start",
        )
    return first, min(last, now)


def _timing_at(caller: Caller, schedule: Schedule, start: datetime) -> Trigger:
    """A snooze moves an interval's later slots, so a slot on record says best where they fell at the time."""
    recorded = runs_of(caller, schedule).filter(manual=False).values_list("scheduled_for", flat=True)
    since = recorded.filter(Q(scheduled_for__gte=start) | Q(last_slot__gte=start))
    known = (None if schedule.is_one_shot else since.last()) or first_unrecorded(schedule) or recorded.first()
    trigger = schedule.stored_trigger()
    return trigger.continued_from(known) if known else trigger


def _with_run(caller: Caller, schedule: Schedule, slots: list[datetime], statuses: tuple[str, ...]) -> set[datetime]:
    if not slots:
        return set()
    runs = runs_of(caller, schedule).order_by().filter(status__in=statuses, scheduled_for__lte=slots[-1])
    runs = runs.filter(Q(scheduled_for__gte=slots[0]) | Q(last_slot__gte=slots[0]))
    found: set[datetime] = set()
    for first, last, cause in runs.values_list("scheduled_for", "last_slot", "cause"):
        if cause != Cause.LATE:  # That is an event which says that its slots were missed.
            found.update(slots[bisect_left(slots, first) : bisect_right(slots, last or first)])
    return found


def _succeeded(caller: Caller, schedule: Schedule, slots: list[datetime]) -> set[datetime]:
    if schedule.is_one_shot and schedule.last_run_status in SUCCESSES:  # Its run may have been at another time.
        return set(slots)
    return _with_run(caller, schedule, slots, SUCCESSES)


def _left_to_workers(schedule: Schedule, slots: list[datetime]) -> set[datetime]:
    """The slots with no record yet that a worker may still run. Those of a pause, a snooze or a skip it will not."""
    if (first := first_unrecorded(schedule)) is None:
        return set()
    windows = schedule.windows

    def will_be_skipped(slot: datetime) -> bool:
        paused = schedule.paused_at and schedule.paused_at <= slot <= (schedule.paused_until or slot)
        return bool(paused and not schedule.is_one_shot) or any(each.covers(slot) for each in windows)

    return {slot for slot in slots if slot >= first and not will_be_skipped(slot)}


def _check_not_pruned(caller: Caller, schedule: Schedule, slots: list[datetime]) -> None:
    """A slot whose run is gone may well have succeeded."""
    runs = runs_of(caller, schedule)
    if not schedule.last_success_slot or runs.count() >= schedule.last_sequence:
        return
    # Pruning goes by age, so the oldest record that is left of a slot says how far back the history is whole.
    kept = runs.filter(manual=False).values_list("scheduled_for", flat=True).last()
    whole_from = min(filter(None, [kept, schedule.last_success_slot + TICK]))
    recorded = _with_run(caller, schedule, slots, tuple(RunStatus))
    if gone := [slot for slot in slots if slot < whole_from and slot not in recorded]:
        raise InvalidScheduleError(
            f"Old runs of {schedule.job_id} have been pruned, so its slots from {format_utc(gone[0])} to "
            f"{format_utc(gone[-1])} may have succeeded already. Choose a later start, or pass again=True to run "
            "them whether they did or not.",
            field="start",
        )


def _check_not_retimed(
    caller: Caller, schedule: Schedule, span: tuple[datetime, datetime], slots: list[datetime], chosen: list[datetime]
) -> None:
    """Work that was done at an earlier timing's slots would be done again at those of today's."""
    edits = caller.store.all(Change).filter(schedule_id=schedule.id, action="update", at__gt=chosen[0])
    found = edits.values_list("at", "detail_json")
    if not (retimed := [at for at, text in found if _TIMING & decoded(text, {}).get("changed", {}).keys()]):
        return
    done = runs_of(caller, schedule).filter(Q(manual=False) | BACKFILLED, status__in=SUCCESSES)
    done = done.filter(scheduled_for__range=span, scheduled_for__lte=max(retimed))
    if others := set(done.values_list("scheduled_for", flat=True)) - set(slots):
        raise InvalidScheduleError(
            f"The timing of {schedule.job_id} was changed at {format_utc(max(retimed))}, and the span holds runs that "
            f"succeeded at its earlier times, up to {format_utc(max(others))}. Choose a later start, or pass "
            "again=True to run today's slots as well.",
            field="start",
        )


def _warnings(schedule: Schedule) -> list[str]:
    is_held = schedule.is_on_hold and not schedule.ended_at
    return [f"{schedule.job_id} is paused, so the backfill waits until it is resumed."] if is_held else []


def backfill(caller: Caller, job_id: str, start: object, end: object, *, again: bool = False) -> Backfill:
    """A pending run for each slot of the span that has none unfinished and, unless `again`, has not succeeded."""

    def change(unit: UnitOfWork, schedule: Schedule) -> Backfill:
        plan, reason = plan_for(caller, schedule, start, end, again, unit.now), f"Backfilled {caller.who}."
        for slot in plan.slots:
            run = transitions.open_run(unit, schedule, slot, Origin.BACKFILL)
            run.due_at, run.reason = unit.now, reason
            if schedule.is_rule:
                run.event_json = fire_event(schedule, run, unit.now)
        if slots := plan.slots:
            detail = {"runs": len(slots), "first": slots[0], "last": slots[-1], "again": again or None}
            record_change(unit, caller, schedule, "backfill", **detail)
        return plan

    _, plan = edit(caller, job_id, change)
    for message in plan.warnings:
        caller.warn(message)
    return plan


def cancel_backfill(caller: Caller, job_id: str) -> int:
    """Returns how many runs it cancelled. One that is running, or waits for a retry, goes on."""

    def change(unit: UnitOfWork, schedule: Schedule) -> int:
        check_is_operator(caller, schedule)
        runs = [run for run in unit.runs.all(schedule) if run.origin is Origin.BACKFILL]
        unstarted = [run for run in runs if run.is_pending and not run.has_begun]
        for run in unstarted:
            run.cause, run.reason = Cause.STOP.value, f"Its backfill was cancelled {caller.who}."
            transitions.end_run(unit, schedule, run, RunStatus.CANCELLED)
        if unstarted:
            record_change(unit, caller, schedule, "cancel_backfill", runs=len(unstarted))
        return len(unstarted)

    return edit(caller, job_id, change)[1]


def unfinished_backfill(caller: Caller, schedule: Schedule) -> RunQuerySet:
    runs = caller.store.runs.unfinished_of([schedule.id]).filter(BACKFILLED)
    return runs if schedule.open_runs else runs.none()
