"""Moving a schedule's next fire."""

from django_chronis.errors import concerning
from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import (
    Result,
    edit,
    leave_lines,
    readable_trigger,
    record_change,
    wait_until,
    wrong_state,
)
from django_chronis.operations.spec.timing import check_reachable
from django_chronis.state import snoozing, transitions
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.timing import format_utc


def snooze(
    caller: Caller, job_id: str, *, until: object = None, duration: object = None, only_later: bool = False
) -> Result:
    """A job, or with `only_later` anything, is left alone if it is due later."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if schedule.is_set_aside or (schedule.next_slot is None and not schedule.is_one_shot):
            raise wrong_state(schedule, "snoozed", "It has no fire to come: give it a new time instead.")
        moment, trigger = wait_until(unit.now, schedule.zone(), until, duration), readable_trigger(schedule, "snoozed")
        # A one-shot job that is waiting to start, or to try again, has its fire in that run.
        fired = schedule.is_one_shot and schedule.next_slot is None and not schedule.is_rule
        waiting = [run for run in unit.runs.all(schedule) if fired and run.is_pending]
        due = waiting[0].due_at if waiting else schedule.next_slot
        if (only_later and due is None) or (due and due >= moment and (only_later or not schedule.is_rule)):
            return f"{job_id} is not due before then, so it was left alone."
        if waiting:
            waiting[0].due_at = moment
            leave_lines(unit, schedule)
        else:
            with concerning("duration" if until is None else "until"):
                check_reachable(schedule, moment)
            if schedule.is_one_shot:
                transitions.set_next_slot(schedule, moment)
            else:
                snoozing.snooze(unit, schedule, trigger, moment, f"Snoozed until {format_utc(moment)} {caller.who}.")
            schedule.armed_at = unit.now
        record_change(unit, caller, schedule, "snooze", until=moment, was=due)
        return None

    return Result(*edit(caller, job_id, change))
