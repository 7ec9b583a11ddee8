"""Running a task or a workflow again in its own run. A workflow goes on from the steps and children that failed."""

from django_chronis.models import ChildNote, Run, Step
from django_chronis.models.call import call_of
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.runs.lifecycle import keep_attempt, offer_task, put_back
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.runs.waits import awaited_steps
from django_chronis.statuses import FAILURES, SUCCESSES, Cause


def has_undone(unit: UnitOfWork, run: Run) -> bool:
    """Whether it ran steps after Cancelled was raised. To go on from there would build on what they took back."""
    steps = unit.store.all(Step).filter(run_id=run.id)
    cancelled = steps.filter(status=StepStatus.CANCELLED.value).order_by("number").first() if run.cancelling else None
    return (
        cancelled is not None and steps.filter(number__gt=cancelled.number, status=StepStatus.SUCCEEDED.value).exists()
    )


def run_again(unit: UnitOfWork, run: Run, reason: str, *, is_workflow: bool) -> None:
    """For a locked run that has ended. It keeps its attempts, and has all of its retries again."""
    assert run.finished_at is not None
    if is_workflow:
        _reopen_steps(unit, run, reason)
    if run.status in FAILURES and run.attempt:
        keep_attempt(unit, run, run.status, run.finished_at)
    run.finished_at = run.cause = run.waits_for = run.crashes = run.put_off = run.at_steps = run.cancelling = None
    run.reason, run.stop_requested, run.forgiven = reason, False, run.attempt
    run.checkpoint_json = run.checkpoint_json if is_workflow else None
    put_back(run, unit.now)
    if run.schedule_id is None:
        offer_task(call_of(run), run)


def _reopen_steps(unit: UnitOfWork, run: Run, reason: str) -> None:
    """A failure that the workflow caught stays, or its replay would take another way."""
    store, steps = unit.store, unit.store.all(Step).filter(run_id=run.id)
    unfinished = steps.exclude(status__in=[StepStatus.SUCCEEDED.value, StepStatus.FAILED.value]).defer("value_json")
    for step in {each.id: each for each in (*awaited_steps(store, run), *unfinished)}.values():
        if step.kind == StepKind.GATHER and step.children is not None:
            steps.filter(id=step.id).update(
                status=StepStatus.WAITING.value, value_json=None, error=None, finished_at=None
            )
            store.delete(store.all(ChildNote).filter(step=step.id))
            _reopen_children(unit, step, reason)
        elif step.status in (StepStatus.FAILED, StepStatus.CANCELLED):
            store.delete(steps.filter(id=step.id))


def _reopen_children(unit: UnitOfWork, step: Step, reason: str) -> None:
    """They wait for their turn, which a worker gives them when it has counted them."""
    store = unit.store
    failed = store.runs.children_of(step.id).exclude(finished_at=None).exclude(status__in=SUCCESSES)
    workflows = set(store.all(Step).filter(run_id__in=failed.order_by().values("id")).values_list("run_id", flat=True))
    for child in unit.runs.track(list(store.locking(failed))):
        if not has_undone(unit, child):
            run_again(unit, child, reason, is_workflow=child.id in workflows)
            child.cause, child.due_at, child.ready_at = Cause.TURN.value, None, None
    unit.add(ChildNote, step=step.id)
