"""Fire: make the runs of due schedules, and move each schedule to its next slot."""

from datetime import datetime
from functools import cache, partial

from django_chronis.models import QueuePause, Schedule
from django_chronis.state import pausing
from django_chronis.state.coverage import Coverage
from django_chronis.state.holiday_ends import report_holidays_end
from django_chronis.state.integrity import set_aside, trigger_or_broken
from django_chronis.state.owner_pauses import paused_owners
from django_chronis.state.queue_pauses import skip_paused_slots
from django_chronis.state.slots import fire_slots
from django_chronis.state.unit_of_work import ENGINE, UnitOfWork
from django_chronis.state.zone_rules import correct_slot
from django_chronis.timing import SearchTooLongError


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
            pausing.resume(unit, schedule, schedule.paused_until)
            unit.record_change(schedule, "resume", ENGINE, note="The pause came to its end.")
        elif schedule.lane != schedule.own_lane():
            continue  # Edited behind our back. The worker that serves it now will find it in its new lane.
        elif schedule.next_slot and not (schedule.is_paused or schedule.is_set_aside or correct_slot(unit, schedule)):
            try:
                fire_slots(unit, schedule, trigger, due_by, coverage)
            except SearchTooLongError as error:
                set_aside(unit, schedule, error)
            report_holidays_end(unit, schedule, trigger)
    return due
