"""A workflow's run while it waits. It is pending, and due when the first thing that it waits for has happened.

Whoever makes that happen calls `set_wake` under the run's lock, and so does the worker that stores the wait. So it
does not matter which comes first. Waking a run for nothing is harmless: it replays, and waits again.
"""

import json
from datetime import datetime, timedelta

from django.db.models import QuerySet

from django_chronis.db.store import Store
from django_chronis.models import ChildNote, Message, Run, Step
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.runs.child_notes import open_gathers
from django_chronis.runs.outcome import Outcome
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import format_utc


def is_workflow(store: Store, run: Run) -> bool:
    return bool(run.waits) or (run.has_begun and store.all(Step).filter(run_id=run.id).exists())


def awaited_steps(store: Store, run: Run) -> list[Step]:
    ids = (run.at_steps or "").split()
    return list(store.all(Step).filter(id__in=ids).defer("value_json").order_by("number")) if ids else []


def begin_wait(unit: UnitOfWork, run: Run, outcome: Outcome, at: datetime) -> None:
    """It costs no attempt, and since the run has got on, its crashes are forgotten."""
    run.attempt, run.waits = run.attempt - 1, (run.waits or 0) + 1
    run.crashes = None if outcome.at_steps else run.crashes
    run.status, run.ticket, run.cause = RunStatus.PENDING.value, None, Cause.WAIT.value
    run.at_steps, run.due_at = " ".join(outcome.at_steps or ()) or None, None
    set_wake(unit.store, run, at + timedelta(seconds=outcome.wait))


def begin_cancelling(unit: UnitOfWork, run: Run, reason: str) -> None:
    """For a pending workflow. Its children are stopped, and once they have ended it is resumed with Cancelled."""
    gathers = open_gathers(unit.store, [run.id])
    for step in gathers:
        unit.add(ChildNote, step=step, stop_from=0)
    run.cancelling, run.stop_requested, run.cause = reason, False, Cause.WAIT.value
    run.at_steps, run.due_at, run.waits_for = " ".join(gathers) or None, None, None
    set_wake(unit.store, run, unit.now)


def set_wake(store: Store, run: Run, now: datetime) -> None:
    """For a locked run, which is still to be offered. One that does not wait is left as it is."""
    if not (run.is_pending and run.cause == Cause.WAIT):
        return
    steps = awaited_steps(store, run)
    times = [now if _has_happened(store, step) else step.wake_at for step in steps] or [now]
    run.due_at = min(filter(None, [*times, run.due_at]), default=None)
    said = [describe_wait(step) for step in steps[:3]] or ["It goes on from its last finished step."]
    run.reason = " ".join([f"{run.cancelling} It will be resumed to undo."] * bool(run.cancelling) + said)


def _has_happened(store: Store, step: Step) -> bool:
    if step.status != StepStatus.WAITING:
        return True
    if step.kind == StepKind.RECEIVE:
        return unread_messages(store, step).exists()
    return step.kind == StepKind.GATHER and not step.children_left


def unread_messages(store: Store, step: Step) -> QuerySet[Message]:
    """Oldest first."""
    names = json.loads(step.names_json or "[]")
    return store.all(Message).filter(run_id=step.run_id, name__in=names, received_at=None).order_by("id")


def describe_wait(step: Step) -> str:
    until = f" until {format_utc(step.wake_at)}" if step.wake_at else ""
    match step.kind:
        case StepKind.SLEEP:
            return f"It sleeps{until}."
        case StepKind.RECEIVE:
            names = " or ".join(map(repr, json.loads(step.names_json or "[]")))
            return f"It waits for the message {names}{until}."
        case StepKind.GATHER:
            return f"It waits for {step.children_left:,} of its {step.children:,} children."
    return f"The step {step.name} has failed, and waits{until} for try {step.tries + 1}."
