"""Reading rows as release 0.1.0 wrote them. Its processes also go on writing during a rolling deploy."""

import json
from datetime import datetime

from django.db.models import Q

from django_chronis.events.envelope import MISSED
from django_chronis.models import Run, Schedule
from django_chronis.models.schedule import FIRST_RELEASE_TYPES
from django_chronis.runs.unit_of_work import ENGINE, Transactions, UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.statuses import Cause, JobStatus, RunStatus
from django_chronis.timing import STORED_TYPES, TICK, Trigger, slot_range

_RECENT = 1000


def reports_a_miss(run: Run) -> bool:
    """It gave runs no `cause`, so only the event says that its slot was missed."""
    return run.cause is None and run.reason is not None and json.loads(run.event_json or "{}").get("type") == MISSED


def withdraw_future_skips(unit: UnitOfWork, schedule: Schedule, trigger: Trigger) -> datetime | None:
    """Its snoozes recorded their slots ahead of time. Take back those still to come, and return the first of them."""
    runs, now = unit.store.runs.filter(schedule_id=schedule.id), unit.now
    recent = runs.filter(sequence__gt=schedule.last_sequence - _RECENT, status=RunStatus.SKIPPED.value, cause=None)
    first = None
    for run in recent.filter(Q(scheduled_for__gt=now) | Q(last_slot__gt=now)).order_by("-sequence"):
        if run.scheduled_for > now:
            unit.store.delete(runs.filter(id=run.id))
            schedule.last_sequence -= run.sequence == schedule.last_sequence  # A gap would pass for pruned history.
            first = run.scheduled_for
        else:
            grid = trigger.continued_from(run.scheduled_for)
            kept = slot_range(grid, run.scheduled_for, now)
            runs.filter(id=run.id).update(slots=kept.count, last_slot=kept.last if kept.count > 1 else None)
            first = grid.next_after(now)
    if first and schedule.last_run_status == RunStatus.SKIPPED:
        finished = runs.filter(finished_at__isnull=False).order_by("-sequence")
        schedule.last_run_status = finished.values_list("status", flat=True).first()
    return first


def close_overtaken_snooze(unit: UnitOfWork, schedule: Schedule, trigger: Trigger) -> None:
    """It knows nothing of `snoozed_slot`, so it may have fired the snooze's own slot, which must not fire again."""
    if (first := schedule.snoozed_slot) is None:
        return
    snoozes = [each for each in schedule.windows if each.cause is Cause.SNOOZE]
    if snoozes and snoozes[-1].end + TICK == schedule.next_slot:
        return
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each not in snoozes]
    if snoozes and first <= (last := min(snoozes[-1].end, unit.now, (schedule.next_slot or unit.now) - TICK)):
        slots = slot_range(trigger.continued_from(first), first, last)
        transitions.pass_over(unit, schedule, slots, RunStatus.SKIPPED, Cause.SNOOZE, snoozes[-1].reason)


def mend_unknown_types(transactions: Transactions) -> bool:
    """Its workers mark as broken a kind of timing that they do not know. True if any such schedule was set going."""
    broken = transactions.store.schedules.filter(status=JobStatus.BROKEN.value, reason__contains="Unknown type of")
    known = broken.filter(trigger_type__in=STORED_TYPES).exclude(trigger_type__in=FIRST_RELEASE_TYPES)

    def mend(unit: UnitOfWork) -> bool:
        schedules = unit.lock(known.filter(id__in=ids), skip_locked=True)
        for schedule in schedules:
            schedule.status = JobStatus.SCHEDULED.value
            schedule.reason = "Paused." if schedule.paused_at else None
            unit.record_change(schedule, "resume", ENGINE, note="A worker of an earlier release could not read it.")
            transitions.reconcile(unit, schedule)
        return bool(schedules)

    ids = list(known.values_list("id", flat=True)[:_RECENT])
    return bool(ids) and transactions.run(mend)
