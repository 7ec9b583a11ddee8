"""Fire: make the runs of due schedules, and move each schedule to its next slot."""

from datetime import datetime
from functools import cache, partial

from django_chronis.models import Change, QueuePause, Schedule
from django_chronis.models.lanes import lane_of
from django_chronis.owners.owner_pause import paused_owners
from django_chronis.runs.unit_of_work import ENGINE, News, UnitOfWork
from django_chronis.schedules.coverage import Coverage
from django_chronis.schedules.integrity import set_aside, trigger_or_broken
from django_chronis.schedules.pause import end_pause
from django_chronis.schedules.queue_pause import skip_paused_slots
from django_chronis.schedules.slots import fire_slots
from django_chronis.schedules.zone_rules import correct_slot
from django_chronis.timing import HOLIDAYS_LEAD, SearchTooLongError, Trigger, holidays_notice

_ACTION = "holidays_end"


def fire(
    unit: UnitOfWork, schedules: list[Schedule], due_by: datetime, coverage: Coverage, pauses: list[QueuePause]
) -> list[Schedule]:
    """Returns those of the locked schedules that it got to before the unit was full, still to be reconciled."""
    # One that this transaction has fired already is still due in the database.
    due = [each for each in schedules if each.due_at and each.due_at <= due_by]
    unit.runs.load(due)
    paused = paused_owners(unit, {schedule.owner for schedule in due})
    coverage_before = cache(partial(Coverage, store=unit.store))
    for position, schedule in enumerate(due):
        if unit.is_full:
            return due[:position]
        if (trigger := trigger_or_broken(unit, schedule)) is None:
            continue
        if schedule.owner in paused:
            schedule.held = True  # It was made while pause_owner was under way.
        if pauses:
            skip_paused_slots(unit, schedule, pauses, coverage_before)
            trigger = trigger if schedule.is_set_aside else schedule.trigger()
        if schedule.paused_until and schedule.paused_until <= due_by:
            end_pause(unit, schedule, schedule.paused_until)
            unit.record_change(schedule, "resume", ENGINE, note="The pause came to its end.")
        elif schedule.lane != lane_of(schedule):
            continue  # Edited behind our back. The worker that serves it now will find it in its new lane.
        elif schedule.next_slot and not (schedule.is_paused or schedule.is_set_aside or correct_slot(unit, schedule)):
            try:
                fire_slots(unit, schedule, trigger, due_by, coverage)
            except SearchTooLongError as error:
                set_aside(unit, schedule, error)
            report_holidays_end(unit, schedule, trigger)
    return due


def report_holidays_end(unit: UnitOfWork, schedule: Schedule, trigger: Trigger) -> None:
    """For a locked schedule that has just got its next slot. The audit trail remembers what was reported."""
    slot = schedule.next_slot
    if not (slot and (note := holidays_notice(trigger, slot + HOLIDAYS_LEAD, schedule.end_at))):
        return
    told = unit.store.all(Change).filter(schedule_id=schedule.id, action=_ACTION, detail_json__contains=note)
    if (
        not any(each.news is News.HOLIDAYS and each.definition is schedule for each in unit.reports)
        and not told.exists()
    ):
        unit.record_change(schedule, _ACTION, ENGINE, note=note)
        unit.report(News.HOLIDAYS, schedule)
