"""Turning one schedule's due slots into runs: skip windows first, then the misfire policy, then overlap."""

from contextlib import suppress
from datetime import datetime, timedelta

from django_chronis.events.envelope import fire_event, missed_event
from django_chronis.models import Schedule
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import misfire, overlap, transitions
from django_chronis.schedules.coverage import Coverage, Covered
from django_chronis.schedules.integrity import checked_trigger
from django_chronis.schedules.misfire import CATCH_UP_LIMIT, too_late
from django_chronis.schedules.spans import Span, due_spans, first_unrecorded
from django_chronis.statuses import Cause, Origin, RunStatus
from django_chronis.timing import TICK, SearchTooLongError, SlotRange, Trigger, slot_range

_NO_TIME = timedelta(0)


def fire_slots(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, due_by: datetime, coverage: Coverage) -> None:
    """Give every slot through `due_by` its record, and move the schedule on."""
    if not _fire_single_slot(unit, schedule, trigger, due_by):
        _fire(unit, schedule, trigger, due_by, coverage)


def _fire(
    unit: UnitOfWork,
    schedule: Schedule,
    trigger: Trigger,
    due_by: datetime,
    coverage: Coverage,
    cancelled: str | None = None,
) -> None:
    """The slots that an earlier worker saw are judged as that worker would have, had it had the time."""
    spans, since = coverage.from_slot(schedule, first_unrecorded(schedule) or due_by), coverage.since
    if spans and spans[-1].until >= since:
        since = spans.pop().since
    for span in spans:
        trigger = _fire_covered(unit, schedule, trigger, span, due_by, cancelled)
    if (first := first_unrecorded(schedule)) and first <= due_by:
        _Firing(unit, schedule, trigger, due_by, since, cancelled).record()


def _fire_covered(
    unit: UnitOfWork,
    schedule: Schedule,
    trigger: Trigger,
    span: Covered,
    due_by: datetime,
    cancelled: str | None = None,
) -> Trigger:
    """Returns the trigger that gives the slots after these."""
    first, through = first_unrecorded(schedule), min(span.until - TICK, due_by)
    if first is None or max(first, schedule.armed_at, span.since) > through:
        return trigger
    if any(window.covers(first) and window.covers(through) for window in schedule.windows):
        return trigger  # Nothing is left to judge, and one run can then stand for the whole window.
    _Firing(unit, schedule, trigger, through, span.since, cancelled).record()
    return trigger.continued_from(schedule.next_slot) if schedule.next_slot else trigger


def fire_seen_slots(unit: UnitOfWork, schedule: Schedule, before: datetime, coverage: Coverage | None = None) -> None:
    """As a pause or a snooze begins: the slots that only wait for a busy worker get their runs, which outlast it."""
    first = first_unrecorded(schedule)
    if first and schedule.due_at and schedule.due_at < before and not (schedule.is_paused or schedule.is_set_aside):
        with suppress(ValueError):  # A worker will set it aside.
            trigger = checked_trigger(schedule)
            for span in (coverage or Coverage(before, unit.store)).from_slot(schedule, first):
                trigger = _fire_covered(unit, schedule, trigger, span, before - TICK)


def _fire_single_slot(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, due_by: datetime) -> bool:
    """Nearly always one slot is due, within its grace, and no policy has a say. False, with nothing done, if not so."""
    slot = schedule.within_bounds(schedule.next_slot)
    if slot is None or schedule.open_runs or schedule.windows_json or schedule.snoozed_slot:
        return False
    if slot > due_by or too_late(slot, due_by, schedule.misfire_threshold_seconds):
        return False
    if (following := trigger.next_after(slot)) and following <= due_by:
        return False
    run = transitions.open_run(unit, schedule, slot)
    if schedule.is_rule:
        run.event_json = fire_event(schedule, run, unit.now)
    schedule.slots_run += 1
    transitions.set_next_slot(schedule, following, trigger)
    return True


def fire_overdue_slots(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, cancelled: str | None = None) -> None:
    """`fire_slots`, for a caller who is about to take the timing away. With a reason, what would run is `cancelled`."""
    if (first := first_unrecorded(schedule)) and first <= unit.now:
        _fire(unit, schedule, trigger, unit.now, Coverage(unit.now, unit.store), cancelled)


def record_skipped_slots(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, through: datetime) -> None:
    """Record the slots that windows have skipped, up to the first slot that a worker must judge."""
    following = first_unrecorded(schedule)
    for span in due_spans(schedule, trigger, through):
        if span.window is None:
            break
        transitions.pass_over(unit, schedule, span.slots, RunStatus.SKIPPED, span.window.cause, span.window.reason)
        trigger, following = span.trigger, span.following
    _move_on(schedule, following, trigger, through)


def _move_on(schedule: Schedule, slot: datetime | None, trigger: Trigger, now: datetime) -> None:
    """`slot` is now the first that has no record."""
    fire = schedule.next_slot
    if schedule.snoozed_slot and slot and fire and slot <= fire:  # The snooze's own fire is still to come.
        if schedule.snoozed_slot < fire:
            schedule.snoozed_slot = slot if slot < fire else trigger.next_after(now)
        transitions.set_next_slot(schedule, fire)
    else:
        schedule.snoozed_slot = None
        transitions.set_next_slot(schedule, slot, trigger)
    if schedule.windows_json:
        schedule.windows = [each for each in schedule.windows if each.end > now or (slot and each.end >= slot)]


def _less_jitter(schedule: Schedule, trigger: Trigger, first: datetime, due_by: datetime) -> tuple[datetime, timedelta]:
    """How far the slots are due, and the jitter of the latest, which must not count as lateness."""
    until, last = due_by, slot_range(trigger, first, due_by).last
    if last > first and last + transitions.jitter_of(schedule, trigger, last) > due_by:
        until = last - TICK
        last = slot_range(trigger, first, until).last
    if last > first:
        return until, transitions.jitter_of(schedule, trigger, last)
    due_at = None if schedule.is_paused else schedule.due_at
    return until, due_at - first if due_at and first < due_at <= due_by else _NO_TIME


class _Firing:
    def __init__(
        self,
        unit: UnitOfWork,
        schedule: Schedule,
        trigger: Trigger,
        due_by: datetime,
        polled_since: datetime,
        cancelled: str | None = None,
    ) -> None:
        self._unit, self._schedule, self._trigger, self._cancelled = unit, schedule, trigger, cancelled
        self._due_by, self._was_idle = due_by, not unit.runs.count_live(schedule)
        # Asked once, since going through the line for each of a thousand slots would be slow.
        self._may_be_held_up = overlap.is_held_up(schedule, unit.runs.in_line(schedule))
        first, fire = first_unrecorded(schedule), schedule.next_slot
        assert first is not None
        assert fire is not None
        until, jitter = _less_jitter(schedule, trigger, fire, due_by) if schedule.jitter else (due_by, _NO_TIME)
        self._polled_since = polled_since
        self._up_at = min(max(self._polled_since, schedule.armed_at), due_by)
        self._seen_at = self._up_at - jitter
        self._spans = due_spans(schedule, trigger, until, None if schedule.is_rule else self._seen_at)

    def record(self) -> None:
        schedule, trigger, following = self._schedule, self._trigger, first_unrecorded(self._schedule)
        late = [] if schedule.is_rule else [each for each in self._spans if self._is_late(each)]
        judged = misfire.judge(schedule, late, self._seen_at) if late else []
        kept = sum(to_run.count for _, to_run in judged if to_run)
        for span in self._spans:
            if schedule.within_bounds(span.slots.first) is None:
                break
            trigger, following = span.trigger, span.following
            if span.window:
                self._pass_over(span.slots, RunStatus.SKIPPED, span.window.cause, span.window.reason)
            elif schedule.is_rule:
                self._emit(span.slots)
            elif self._is_late(span):
                self._record_late(trigger, *judged.pop(0), kept)
            elif unrecorded := self._record_timely(trigger, span.slots):
                following = unrecorded
                break
        _move_on(schedule, following, trigger, self._due_by)

    def _is_late(self, span: Span) -> bool:
        return span.window is None and span.slots.first <= self._seen_at

    def _record_late(self, trigger: Trigger, missed: SlotRange | None, to_run: SlotRange | None, kept: int) -> None:
        job = self._schedule
        if missed:
            self._pass_over(missed, RunStatus.MISSED, Cause.LATE, self._why_missed(missed, kept))
        if to_run is None:
            return
        if job.if_missed == "run_all" and (kept > 1 or self._too_late(to_run.first)):
            self._open_each(trigger, to_run, Origin.CATCH_UP, may_queue=True)
        else:
            self._open_each(trigger, to_run, Origin.SLOT, may_queue=False)

    def _record_timely(self, trigger: Trigger, slots: SlotRange) -> datetime | None:
        # Under run_all, slots that piled up behind other jobs' work overlapped with nothing of their own.
        may_queue = self._was_idle and self._schedule.if_missed == "run_all"
        return self._open_each(trigger, slots, Origin.SLOT, may_queue=may_queue)

    def _open_each(self, trigger: Trigger, slots: SlotRange, origin: Origin, *, may_queue: bool) -> datetime | None:
        """A run for each slot that overlap allows. Returns the slot at which it broke off, if there were too many."""
        job, slot = self._schedule, slots.first
        if self._cancelled:
            self._pass_over(slots, RunStatus.CANCELLED, None, self._cancelled)
            return None
        for _ in range(CATCH_UP_LIMIT):
            held_up = self._is_held_up()
            if not (may_queue or held_up or self._has_place()):
                self._overlapped(slot_range(trigger, slot, slots.last))
                return None
            try:
                following = trigger.next_after(slot) if slot < slots.last else None
            except SearchTooLongError:  # The earlier slots have their runs, and must not get them again.
                _move_on(job, slot, trigger, self._due_by)
                raise
            run = transitions.open_run(self._unit, job, slot, origin)
            if held_up and origin is Origin.SLOT:
                run.cause, run.reason = Cause.BACKFILL.value, overlap.HELD_UP
            job.slots_run += 1
            if (following := job.within_bounds(following)) is None:
                return None
            slot = following
        return slot

    def _emit(self, slots: SlotRange) -> None:
        rule, now, missed = self._schedule, self._unit.now, self._too_late(slots.first)
        held_up = self._is_held_up()
        if self._cancelled and missed:
            self._pass_over(slots, RunStatus.MISSED, Cause.LATE, self._why_missed(slots))
        elif self._cancelled:
            self._pass_over(slots, RunStatus.CANCELLED, None, self._cancelled)
        elif not (self._was_idle or held_up or self._has_place()):
            self._overlapped(slots)
        elif missed:
            run = transitions.open_range(self._unit, rule, slots)
            run.event_json, run.cause, run.reason = (
                missed_event(rule, run, now),
                Cause.LATE.value,
                self._why_missed(slots),
            )
        else:
            run = transitions.open_range(self._unit, rule, slots)
            run.event_json = fire_event(rule, run, now)
            rule.slots_run += 1
            if held_up:
                run.cause, run.reason = Cause.BACKFILL.value, overlap.HELD_UP

    def _has_place(self) -> bool:
        return overlap.has_place(self._schedule, self._unit.runs.count_live(self._schedule))

    def _is_held_up(self) -> bool:
        return self._may_be_held_up and overlap.is_held_up(self._schedule, self._unit.runs.in_line(self._schedule))

    def _overlapped(self, slots: SlotRange) -> None:
        live = overlap.live_among(self._unit.runs.in_line(self._schedule))
        for run in live:
            if run.cause == Cause.BACKFILL:  # Or a job that is slower than its timing would never empty its line.
                run.cause = None
        reason = overlap.why_skipped(self._schedule, live[0])
        self._pass_over(slots, RunStatus.SKIPPED, Cause.OVERLAP, reason)

    def _pass_over(self, slots: SlotRange, status: RunStatus, cause: Cause | None, reason: str) -> None:
        transitions.pass_over(self._unit, self._schedule, slots, status, cause, reason)

    def _too_late(self, slot: datetime) -> bool:
        return too_late(slot, self._seen_at, self._schedule.misfire_threshold_seconds)

    def _why_missed(self, slots: SlotRange, kept: int = 0) -> str:
        return misfire.why_missed(self._schedule, slots.first, self._polled_since, self._up_at, kept)
