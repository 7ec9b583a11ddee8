"""Skipping coming slots, and taking a skip back."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, concerning
from django_chronis.models import Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.edit_transaction import Result, edit, readable_trigger, record_change, wrong_state
from django_chronis.schedules.spans import first_unrecorded
from django_chronis.statuses import Cause
from django_chronis.timing import TICK, Trigger, parse_day, parse_time, parse_zone
from django_chronis.timing.wall_slots import resolve

MOST_SKIPS = 400


def skip(caller: Caller, job_id: str, *, at: object = None, until: object = None) -> Result:
    """The next slot; or the slot `at` a time, or all of a day's; or those from `at`, else now, through `until`."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if schedule.is_set_aside or schedule.next_slot is None:
            raise wrong_state(schedule, "skipped", "It has no slot to come.")
        start, end = _asked_span(caller, schedule, readable_trigger(schedule, "skipped"), unit.now, at, until)
        by_owner = caller.owner is not None
        # An operator's skip is not covered by an owner's, which the owner could take back.
        if any(each.covers(start) and each.covers(end) and each.by_owner <= by_owner for each in schedule.skips):
            return "That is skipped already."
        if len(schedule.skips) >= MOST_SKIPS:
            raise InvalidScheduleError(
                f"{job_id} has {MOST_SKIPS} skips already. Skip a span with until, or use exclude."
            )
        schedule.windows = [*schedule.windows, SkipWindow(Cause.SKIP, start, end, f"Skipped {caller.who}.", by_owner)]
        record_change(unit, caller, schedule, "skip", at=start, until=end if end > start else None)
        return None

    return Result(*edit(caller, job_id, change))


def unskip(caller: Caller, job_id: str, *, at: object = None) -> Result:
    """Take back that slot's own skip, else each that reaches into that time or day, or all. Past slots stay skipped."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        readable_trigger(schedule, "changed")
        chosen = [each for each in schedule.skips if each.end > unit.now]
        if at is not None:
            start, end = _span_of("at", at, parse_zone(schedule.timezone))
            own = [each for each in chosen if each.start == start == each.end]  # Of that very slot.
            chosen = (
                own
                if own and not parse_day(at)
                else [each for each in chosen if each.start <= end and start <= each.end]
            )
        allowed = [each for each in chosen if caller.owner is None or each.by_owner]
        if not chosen:
            return "Nothing is skipped then." if at is not None else "Nothing was skipped."
        if not allowed:
            raise InvalidJobStateError(
                f"{job_id} was skipped by the site's operators, so that cannot be undone from here."
            )
        has_overdue_slots = (first_unrecorded(schedule) or unit.now) < unit.now
        passed = [replace(each, end=unit.now) for each in allowed if has_overdue_slots and each.start <= unit.now]
        schedule.windows = [*(each for each in schedule.windows if each not in allowed), *passed]
        for each in allowed:
            record_change(
                unit, caller, schedule, "unskip", at=each.start, until=each.end if each.end > each.start else None
            )
        return None

    return Result(*edit(caller, job_id, change))


def _asked_span(
    caller: Caller, schedule: Schedule, trigger: Trigger, now: datetime, at: object, until: object
) -> tuple[datetime, datetime]:
    if at is None and until is None:
        if (slot := schedule.next_fire()) is None:
            raise wrong_state(schedule, "skipped", "All of its coming slots are skipped already.")
        return slot, slot
    start, end = (now, now) if at is None else _span_of("at", at, trigger.zone)
    if until is not None:
        end = _span_of("until", until, trigger.zone)[1]
    if end < start:
        raise InvalidScheduleError(
            f"until is {_local(schedule, end)}, which is before {_local(schedule, start)}. Make it later.",
            field="until",
        )
    slot = _first_slot_from(schedule, trigger, start)
    if end < min(now, schedule.next_slot or now):
        raise InvalidScheduleError(
            f"{_local(schedule, end)} is in the past: it is now {_local(schedule, now)}. Choose a later time.",
            field="at" if until is None else "until",
        )
    is_one_slot = until is None and parse_day(at) is None
    if slot and slot <= end:
        return (slot, slot) if is_one_slot else (start, end)
    following = f" The next one is {_local(schedule, slot)}." if slot else ""
    if is_one_slot:
        raise InvalidScheduleError(
            f"{_local(schedule, start)} is not a slot of {schedule.job_id}.{following}", field="at"
        )
    caller.warn(
        f"{schedule.job_id} has no slot in that time, so the skip matters only if its timing changes.{following}"
    )
    return start, end


def _local(schedule: Schedule, moment: datetime) -> str:
    """In the zone in which the caller's times were read."""
    return f"{schedule.local(moment):%Y-%m-%d %H:%M:%S}"


def _span_of(name: str, given: object, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """A date means its whole day. A time means its second or, as in `explain`, its minute if it has no seconds."""
    with concerning(name):
        if day := parse_day(given):
            return _midnight(day, zone), _midnight(day + timedelta(days=1), zone) - TICK
        moment = parse_time(given, zone)
    if moment.microsecond:
        return moment, moment
    return moment, moment + timedelta(seconds=1 if moment.second else 60) - TICK


def _midnight(day: date, zone: ZoneInfo) -> datetime:
    return resolve(datetime.combine(day, time()), zone)


def _first_slot_from(schedule: Schedule, trigger: Trigger, start: datetime) -> datetime | None:
    slot = schedule.next_slot
    return slot if slot is None or slot >= start else schedule.within_bounds(trigger.next_after(start - TICK))
