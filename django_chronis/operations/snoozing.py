"""Moving a schedule's next fire."""

from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import edit, readable_trigger, record_change, wait_until, wrong_state
from django_chronis.operations.rescheduling import withdraw_skips
from django_chronis.operations.spec.timing import TICK, check_reachable
from django_chronis.state import pausing
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import RunStatus
from django_chronis.timing import format_utc


def snooze(
    caller: Caller, job_id: str, *, until: object = None, duration: object = None, only_later: bool = False
) -> tuple[Schedule, bool]:
    """The bool is False if it was left alone: a job, or with `only_later` anything, that is due later."""

    def change(unit: UnitOfWork, schedule: Schedule) -> bool:
        if schedule.is_set_aside or (schedule.next_slot is None and not schedule.is_one_shot):
            raise wrong_state(schedule, "snoozed", "It has no fire to come: give it a new time instead.")
        moment, trigger = wait_until(unit, schedule, until, duration), readable_trigger(schedule, "snoozed")
        # A one-shot job that is waiting to start, or to try again, has its fire in that run.
        fired = schedule.is_one_shot and schedule.next_slot is None and not schedule.is_rule
        waiting = [run for run in unit.unfinished(schedule) if fired and run.status == RunStatus.PENDING]
        due = waiting[0].due_at if waiting else schedule.next_slot
        if (only_later and due is None) or (due and due >= moment and (only_later or not schedule.is_rule)):
            return False
        if waiting:
            waiting[0].due_at = moment
        else:
            check_reachable(schedule, moment)
            if not schedule.is_one_shot:
                withdraw_skips(unit, schedule, trigger, moment)
                reason = f"Snoozed until {format_utc(moment)} {caller.who}."
                pausing.skip_slots(unit, schedule, trigger, moment - TICK, RunStatus.SKIPPED, reason)
            unit.set_next_slot(schedule, moment)
            schedule.armed_at = unit.now
        record_change(unit, caller, schedule, "snooze", until=moment, was=due)
        return True

    return edit(caller, job_id, change)
