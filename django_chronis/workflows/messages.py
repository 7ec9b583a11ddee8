"""Sending a workflow a message, and ending its sleep."""

from collections.abc import Callable

from django_chronis import values
from django_chronis.errors import InvalidJobStateError, JobNotFoundError, concerning
from django_chronis.models import Message, Run, Schedule, Step
from django_chronis.models.call import as_schedule, call_of
from django_chronis.models.workflow import StepKind
from django_chronis.runs.caller import Caller
from django_chronis.runs.stored_tasks import lock_task
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.runs.waits import awaited_steps, set_wake
from django_chronis.schedules import transitions
from django_chronis.schedules.edit_transaction import Result, edit, record_change
from django_chronis.schedules.queries import find, not_found, runs_of, visible
from django_chronis.statuses import Cause
from django_chronis.workflows.stored_values import dump_value

_Change = Callable[[UnitOfWork, Run | None], str | None]

_MOST_UNREAD = 10_000


def send(caller: Caller, job_id: str, name: object, payload: object = None, *, key: object = None) -> Result:
    """It is unchanged if a message with that key was sent to the run before. Raises if the run has ended."""
    label, once = values.label("name", name), None if key is None else values.label("key", values.id_text(key))
    with concerning("payload"):
        text, types = dump_value(payload, "payload")

    def change(unit: UnitOfWork, run: Run | None) -> str | None:
        messages = unit.store.all(Message).filter(run_id=run.id if run else "")
        if once and messages.filter(key=once).exists():
            return f"A message with the key {once!r} was sent already."
        if run is None or run.finished_at or run.event_json:
            raise InvalidJobStateError(
                f"{job_id} has no run that is waiting or running, so nothing could receive {label!r}."
            )
        if messages.filter(received_at=None)[_MOST_UNREAD - 1 :].exists():
            raise InvalidJobStateError(
                f"{job_id} has {_MOST_UNREAD:,} messages that it has not received. Send no more until it has."
            )
        messages.create(run_id=run.id, name=label, key=once, payload_json=text, types_json=types, sent_at=unit.now)
        return None

    return _change_run(caller, job_id, "send", change, name=label)


def end_sleep(caller: Caller, job_id: str) -> Result:
    """End a sleep now, or a step's wait for its next try."""

    def change(unit: UnitOfWork, run: Run | None) -> str | None:
        steps = awaited_steps(unit.store, run) if run and run.is_pending and run.cause == Cause.WAIT else []
        if not (ids := [each.id for each in steps if each.kind in (StepKind.SLEEP, StepKind.CALL)]):
            return "It is not sleeping."
        unit.store.all(Step).filter(id__in=ids).update(wake_at=unit.now)
        return None

    return _change_run(caller, job_id, "end_sleep", change)


def find_run(caller: Caller, given: str) -> tuple[Schedule, Run | None]:
    """By its own id, or a job's: then the job's oldest unfinished run, and failing that its latest."""
    try:
        job = find(caller, given)
    except JobNotFoundError:
        for run in caller.store.runs.filter(
            id=given if values.could_be_stored(given) else "", schedule__in=visible(caller)
        ):
            return visible(caller).get(id=run.schedule_id or 0), run
        raise not_found(given) from None
    runs = runs_of(caller, job)
    unfinished = runs.unfinished_of([job.id]).last() if job.open_runs and not job.only_run else None
    return job, unfinished or runs.first()


def _change_run(caller: Caller, given: str, action: str, change: _Change, **detail: str) -> Result:
    def change_of_schedule(unit: UnitOfWork, schedule: Schedule) -> str | None:
        run = find_run(caller, given)[1]
        is_to_come = schedule.is_one_shot and schedule.next_slot and not (schedule.is_rule or schedule.open_runs)
        if action == "send" and is_to_come and given == schedule.job_id:
            run = _open_early(unit, schedule)
        run = run and unit.runs.track([run])[0]
        if (unchanged := change(unit, run)) is None and run:
            set_wake(unit.store, run, unit.now)
            record_change(unit, caller, schedule, action, run=run.id, **detail)
        return unchanged

    def work(unit: UnitOfWork) -> Result:
        if (task := lock_task(unit, caller, given)) is None:
            return Result(*edit(caller, find_run(caller, given)[0].job_id, change_of_schedule))
        if (unchanged := change(unit, task)) is None:
            set_wake(unit.store, task, unit.now)
            transitions.settle(unit, call_of(task), task)
        return Result(as_schedule(task), unchanged)

    return caller.transact(work)


def _open_early(unit: UnitOfWork, job: Schedule) -> Run:
    """A message belongs to a run, so a one-shot gets its own now. It starts no sooner."""
    assert job.next_slot is not None
    run = transitions.open_run(unit, job, job.next_slot)
    run.due_at, job.slots_run = job.next_slot, job.slots_run + 1
    transitions.set_next_slot(job, None)
    return run
