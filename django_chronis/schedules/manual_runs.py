"""Runs that a person starts, runs again or stops."""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import reduce
from operator import or_

from django.db.models import Q

from django_chronis import values
from django_chronis.errors import InvalidJobStateError, JobNotFoundError, shown
from django_chronis.events.envelope import fire_event
from django_chronis.models import Change, ChildNote, Run, Schedule
from django_chronis.models.call import Definition, as_schedule, call_of
from django_chronis.runs.caller import Caller
from django_chronis.runs.lifecycle import stop
from django_chronis.runs.reservations import reserved_until, wait_out
from django_chronis.runs.resumption import has_undone, run_again
from django_chronis.runs.stored_tasks import lock_task, visible_tasks
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.runs.waits import is_workflow
from django_chronis.schedules import transitions
from django_chronis.schedules.cancellation import end_schedule
from django_chronis.schedules.edit_transaction import Result, check_may_override, edit, record_change, wrong_state
from django_chronis.schedules.queries import runs_of, visible
from django_chronis.schedules.snooze import drop_snooze, waiting_run
from django_chronis.statuses import FAILURES, SUCCESSES, UNFINISHED, Cause, Origin
from django_chronis.storable import decoded

_NOTHING_TO_STOP = "Nothing of it is waiting or running."
_GOOD = (*UNFINISHED, *SUCCESSES)


def run_now(caller: Caller, job_id: str, *, keep: bool = False) -> tuple[Schedule, Run]:
    """An extra run. On a one-shot it is the run that is still to come or waits, unless `keep`."""
    values.flag("keep", keep)

    def change(unit: UnitOfWork, schedule: Schedule) -> Run:
        waiting = None if keep else waiting_run(unit, schedule)
        run = _extra_run(unit, caller, schedule, unit.now, f"Run now {caller.who}.", waiting)
        if schedule.is_one_shot and schedule.next_slot and not keep:
            schedule.slots_run += 1
            transitions.set_next_slot(schedule, None)
        record_change(unit, caller, schedule, "run_now", run=run.id)
        return run

    return edit(caller, job_id, change)


def retry_run(caller: Caller, run_id: str, *, once: bool = False) -> tuple[Schedule, Run]:
    """A new run for the slot of one that failed or did not run, which stays. A task or a workflow keeps its run.

    It is refused if a later run of that slot has succeeded or is unfinished; with `once`, also if that one failed.
    """

    def change(unit: UnitOfWork, schedule: Schedule) -> Run:
        old = _run(caller, run_id)
        _check_has_failed(old)
        if is_workflow(unit.store, old):
            return _reopen(unit, caller, schedule, unit.runs.track([old])[0])
        if later := (reruns if once else made_good)(caller, [old]).get(old.id):
            raise InvalidJobStateError(
                f"{old.id} has been run again already, as {later}. "
                "To repeat a slot that has succeeded, backfill it with again=True."
            )
        run = _extra_run(unit, caller, schedule, old.scheduled_for, f"{old.id} run again {caller.who}.")
        record_change(unit, caller, schedule, "retry_run", run=run.id, of=old.id)
        if old.status in FAILURES:
            unit.store.runs.filter(id=old.id).update(cause=Cause.RUN_AGAIN.value)
        return run

    return _edit_run(caller, run_id, change, lambda unit, task: retry_task(unit, caller, task))


def retry_task(unit: UnitOfWork, caller: Caller, task: Run) -> None:
    """For a locked run that has no schedule."""
    _check_has_failed(task)
    _check_may_go_on(unit, task)
    run_again(unit, task, f"Run again {caller.who}.", is_workflow=is_workflow(unit.store, task))
    if task.parent:
        unit.add(ChildNote, step=task.parent)


def _reopen(unit: UnitOfWork, caller: Caller, schedule: Schedule, run: Run) -> Run:
    if schedule.is_set_aside:
        raise wrong_state(schedule, "run", "Update it with a new time first.")
    check_may_override(caller, schedule, "run")
    _check_may_go_on(unit, run)
    run_again(unit, run, f"Run again {caller.who}.", is_workflow=True)
    schedule.open_from = min(schedule.open_from, run.sequence) if schedule.open_runs else run.sequence
    schedule.open_runs += 1
    record_change(unit, caller, schedule, "retry_run", run=run.id)
    return run


def _check_may_go_on(unit: UnitOfWork, run: Run) -> None:
    if has_undone(unit, run):
        raise InvalidJobStateError(
            f"{run.id} was cancelled and has run steps that undo, so it cannot go on. Start a new one."
        )


def stop_run(caller: Caller, run_id: str) -> tuple[Schedule, Run]:
    """Cancel a pending run, or ask the worker to stop a running one. For a job in a thread, that is only a request."""

    def change(unit: UnitOfWork, schedule: Schedule) -> Run:
        run = next((each for each in unit.runs.all(schedule) if each.id == run_id), None)
        if run is None:
            raise _over(run_id)
        _stop(unit, caller, schedule, run)
        record_change(unit, caller, schedule, "stop_run", run=run.id)
        return run

    return _edit_run(caller, run_id, change, lambda unit, run: _stop(unit, caller, call_of(run), run))


def stop_job(caller: Caller, job_id: str) -> Result:
    """`stop_run` for all of its unfinished runs. A one-shot that is still to come is cancelled; later slots are not."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        runs = [run for run in unit.runs.all(schedule) if not (schedule.is_rule and run.is_running)]
        for run in runs:
            _stop(unit, caller, schedule, run)
        if is_to_come := schedule.is_one_shot and schedule.next_slot is not None:
            end_schedule(unit, schedule, f"Stopped {caller.who}.")
        if not (runs or is_to_come):
            return _NOTHING_TO_STOP
        record_change(unit, caller, schedule, "stop", runs=len(runs))
        return None

    def work(unit: UnitOfWork) -> Result:
        if (task := lock_task(unit, caller, job_id)) is None:
            return Result(*edit(caller, job_id, change))
        if task.finished_at:
            return Result(as_schedule(task), _NOTHING_TO_STOP)
        _stop(unit, caller, call_of(task), task)
        return Result(as_schedule(task), None)

    result = caller.transact(work)
    if result.schedule.active_runs:
        wait_out(caller.store, reserved_until(runs_of(caller, result.schedule)))
    return result


def _stop(unit: UnitOfWork, caller: Caller, definition: Definition, run: Run) -> None:
    if run.finished_at:
        raise _over(run.id)
    if run.is_running and definition.is_rule:
        raise InvalidJobStateError(f"The event of {run.id} is being delivered, which cannot be stopped.")
    stop(unit, definition, run, f"Stopped {caller.who}.")
    if run.finished_at and isinstance(definition, Schedule):
        transitions.note_end(definition, run)


def _edit_run(
    caller: Caller,
    run_id: str,
    change: Callable[[UnitOfWork, Schedule], Run],
    change_alone: Callable[[UnitOfWork, Run], None],
) -> tuple[Schedule, Run]:
    """Under the lock of the run's schedule or, if it has none, under its own."""

    def work(unit: UnitOfWork) -> tuple[Schedule, Run]:
        if _run(caller, run_id).schedule_id is None:
            reached = caller.store.runs.alone() if caller.owner is None else visible_tasks(caller)
            for run in unit.runs.track(list(caller.store.locking(reached.filter(id=run_id)))):
                change_alone(unit, run)
                return as_schedule(run), run
        return edit(caller, _job_id(caller, run_id), change)

    return caller.transact(work)


def _check_has_failed(run: Run) -> None:
    if run.status in (*UNFINISHED, *SUCCESSES):
        raise InvalidJobStateError(f"{run.id} is {run.status}. Only a run that failed or did not run can run again.")


def _over(run_id: str) -> InvalidJobStateError:
    return InvalidJobStateError(f"{run_id} is over, so there is nothing to stop.")


def _extra_run(
    unit: UnitOfWork, caller: Caller, schedule: Schedule, slot: datetime, reason: str, waiting: Run | None = None
) -> Run:
    """A run that is `waiting` is moved instead, and keeps its attempts and its checkpoint."""
    if schedule.is_set_aside:
        raise wrong_state(schedule, "run", "Update it with a new time first.")
    check_may_override(caller, schedule, "run")
    if caller.owner is not None and any(
        run.origin is Origin.MANUAL and not run.attempt for run in unit.runs.all(schedule)
    ):
        raise InvalidJobStateError(f"{schedule.job_id} has an extra run waiting already.")
    run = waiting or transitions.open_run(unit, schedule, slot)
    run.origin, run.due_at, run.reason = (
        transitions.origin_by_hand(unit, schedule, slot),
        min(run.due_at or unit.now, unit.now) if waiting else unit.now,
        reason,
    )
    run.expires_at = None  # Somebody has asked for it by hand.
    if waiting:
        drop_snooze(schedule)
    if schedule.is_rule:
        run.event_json = fire_event(schedule, run, unit.now)
    return run


def _job_id(caller: Caller, run_id: str) -> str:
    found = visible(caller).filter(id=_run(caller, run_id).schedule_id or 0).values_list("job_id", flat=True).first()
    if found is None:
        raise _not_found(run_id)
    return str(found)


def _run(caller: Caller, run_id: str) -> Run:
    if values.could_be_stored(run_id) and (found := list(caller.store.runs.filter(id=run_id))):
        return found[0]
    raise _not_found(run_id)


def _not_found(run_id: object) -> JobNotFoundError:
    return JobNotFoundError(f"No run has the id {shown(run_id)}.")


def reruns(caller: Caller, runs: Collection[Run]) -> dict[str, str]:
    """By a run's id: the run that makes its slot good, or else the latest that it was run again as."""
    if not (runs := [run for run in runs if run.schedule_id]):
        return {}
    changes = caller.store.all(Change).filter(
        schedule_id__in={run.schedule_id or 0 for run in runs}, action__in=["retry_run", "backfill"]
    )
    found = sorted(changes.values_list("id", "schedule_id", "detail_json"))
    details, touched = (decoded(text, {}) for _, _, text in found), {schedule for _, schedule, _ in found}
    again = {each["of"]: each["run"] for each in details if "of" in each and "run" in each}
    return again | made_good(caller, [run for run in runs if run.schedule_id in touched])


def made_good(caller: Caller, runs: Collection[Run]) -> dict[str, str]:
    """By a run's id: a later run of its slot, or of the first of its slots, that has succeeded or is unfinished."""
    if not (bad := sorted((run for run in runs if run.status not in _GOOD), key=lambda run: -run.sequence)):
        return {}
    earliest = {run.schedule_id: run.sequence for run in bad}
    after = reduce(or_, (Q(schedule_id=key, sequence__gt=sequence) for key, sequence in earliest.items()))
    slots = {run.scheduled_for for run in bad}
    later = caller.store.runs.filter(after, manual=True, status__in=_GOOD, scheduled_for__in=slots)
    found = sorted(later.values_list("sequence", "id", "schedule_id", "scheduled_for"), reverse=True)
    return {  # The earliest is read last, and stays.
        run.id: key
        for sequence, key, schedule, slot in found
        for run in bad
        if (run.schedule_id, run.scheduled_for) == (schedule, slot) and run.sequence < sequence
    }
