"""Fire: lock due schedules, make their runs, move each to its next slot."""

from datetime import datetime

from django_chronis.engine.due_work import DueWork
from django_chronis.models import Owner, Schedule
from django_chronis.state import pausing
from django_chronis.state.integrity import checked_trigger
from django_chronis.state.slots import Watched, make_runs
from django_chronis.state.unit_of_work import UnitOfWork


def fire(unit: UnitOfWork, want: DueWork, limit: int, due_by: datetime, watched: Watched) -> list[Schedule]:
    """Returns the schedules that it took, still to be settled."""
    schedules: list[Schedule] = []
    for position, part in enumerate(want.parts):
        if len(schedules) < limit:
            due = unit.store.due(Schedule, part, due_by, limit - len(schedules), across_lanes=position > 0)
            schedules += unit.watch(due)
    unit.load_unfinished(schedules)
    paused_owners = _paused_owners(unit, schedules)
    for schedule in schedules:
        try:
            trigger = checked_trigger(schedule)
        except Exception as error:
            pausing.mark_broken(unit, schedule, error)
            continue
        if schedule.owner in paused_owners:
            schedule.held = True  # It was made while pause_owner was under way.
        if schedule.paused_until and schedule.paused_until <= due_by:
            pausing.resume(unit, schedule, schedule.paused_until)
            unit.record_change(schedule, "resume", pausing.ENGINE, note="The pause came to its end.")
        elif schedule.lane != (lane := schedule.own_lane()):
            schedule.lane = lane  # Edited behind our back. The worker that serves it now will find it.
        elif schedule.next_slot and not schedule.is_paused and not schedule.is_set_aside:
            if schedule.next_slot <= due_by:
                make_runs(unit, schedule, trigger, due_by, watched)
            else:
                unit.set_next_slot(schedule, schedule.next_slot, trigger)
    return schedules


def _paused_owners(unit: UnitOfWork, schedules: list[Schedule]) -> set[str]:
    owners = {schedule.owner for schedule in schedules if schedule.owner}
    if not owners:
        return set()
    paused = unit.store.all(Owner).filter(name__in=owners, paused_at__isnull=False)
    return set(paused.values_list("name", flat=True))
