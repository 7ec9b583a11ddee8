"""Running the slots of a past span, and cancelling those that have not started."""

from django_chronis.events.envelope import fire_event
from django_chronis.models import Schedule
from django_chronis.models.run import BACKFILLED, RunQuerySet
from django_chronis.operations.backfill_plan import Backfill, check_is_operator, plan_for
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import edit, record_change
from django_chronis.state import transitions
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, Origin, RunStatus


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

    _, plan = edit(caller, job_id, change, in_bulk=True)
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
