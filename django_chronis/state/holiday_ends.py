"""Reporting, once, that a schedule is about to outlive the data of its holidays."""

from django_chronis.models import Change, Schedule
from django_chronis.state.unit_of_work import ENGINE, News, UnitOfWork
from django_chronis.timing import HOLIDAYS_LEAD, Trigger, holidays_notice

_ACTION = "holidays_end"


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
