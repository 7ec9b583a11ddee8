"""Runs that a person starts or stops."""

from datetime import datetime

from django_chronis.engine.ledger import Ledger
from django_chronis.errors import InvalidJobStateError, JobNotFoundError, shown
from django_chronis.events.envelope import fire_event
from django_chronis.models import Run, Schedule
from django_chronis.operations import values
from django_chronis.operations.door import Door
from django_chronis.operations.editing import check_may_override, edit, note, wrong_state
from django_chronis.operations.reading import visible
from django_chronis.statuses import SUCCESSES, UNFINISHED, RunStatus


def run_now(door: Door, job_id: str, *, keep: bool = False) -> tuple[Schedule, Run]:
    """An extra run. On an armed one-shot it takes the place of the scheduled run, unless `keep`."""
    values.flag("keep", keep)

    def change(ledger: Ledger, schedule: Schedule) -> Run:
        run = _extra_run(ledger, door, schedule, ledger.now, f"Run now {door.who}.")
        if schedule.is_one_shot and schedule.next_slot and not keep:
            schedule.slots_run += 1
            ledger.aim(schedule, None)
        note(ledger, door, schedule, "run_now", run=run.id)
        return run

    return edit(door, job_id, change)


def retry_run(door: Door, run_id: str) -> tuple[Schedule, Run]:
    """A new run for the slot of one that failed or did not run. The old one stays as it is."""

    def change(ledger: Ledger, schedule: Schedule) -> Run:
        old = _run(door, run_id)
        if old.status in (*UNFINISHED, *SUCCESSES):
            raise InvalidJobStateError(
                f"{old.id} is {old.status}. Only a run that failed or did not run can run again."
            )
        run = _extra_run(ledger, door, schedule, old.scheduled_for, f"{old.id} run again {door.who}.")
        note(ledger, door, schedule, "retry_run", run=run.id, of=old.id)
        return run

    return edit(door, _job_id(door, run_id), change)


def stop_run(door: Door, run_id: str) -> tuple[Schedule, Run]:
    """Cancel a pending run, or ask the worker to stop a running one, which it does within a second or so."""

    def change(ledger: Ledger, schedule: Schedule) -> Run:
        run = next((each for each in ledger.unfinished(schedule) if each.id == run_id), None)
        if run is None:
            raise InvalidJobStateError(f"{run_id} is over, so there is nothing to stop.")
        if run.status == RunStatus.PENDING:
            run.reason = f"Stopped {door.who}."
            ledger.end_run(schedule, run, RunStatus.CANCELLED)
        elif run.stoppable:
            run.stop_requested = True
        else:
            raise InvalidJobStateError(
                f"{run_id} runs in a thread, which cannot be stopped. Give its job a timeout or isolate=True."
            )
        note(ledger, door, schedule, "stop_run", run=run.id)
        return run

    return edit(door, _job_id(door, run_id), change)


def _extra_run(ledger: Ledger, door: Door, schedule: Schedule, slot: datetime, reason: str) -> Run:
    if schedule.is_set_aside:
        raise wrong_state(schedule, "run", "Update it with a new time first.")
    check_may_override(door, schedule, "run")
    if door.owner is not None and any(run.manual and not run.attempt for run in ledger.unfinished(schedule)):
        raise InvalidJobStateError(f"{schedule.job_id} has an extra run waiting already.")
    run = ledger.open_run(schedule, slot, manual=True, reason=reason)
    run.due_at = ledger.now
    if schedule.is_rule:
        run.event_json = fire_event(schedule, run, ledger.now)
    return run


def _job_id(door: Door, run_id: str) -> str:
    found = visible(door).filter(id=_run(door, run_id).schedule_id).values_list("job_id", flat=True).first()
    if found is None:
        raise _not_found(run_id)
    return str(found)


def _run(door: Door, run_id: str) -> Run:
    if values.could_be_stored(run_id) and (found := door.store.load(door.store.runs.filter(id=run_id))):
        return found[0]
    raise _not_found(run_id)


def _not_found(run_id: object) -> JobNotFoundError:
    return JobNotFoundError(f"No run has the id {shown(run_id)}.")
