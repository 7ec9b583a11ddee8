"""What a workflow has done so far, and what it waits for, as every way in shows it."""

from django.db.models import Count, Q

from django_chronis.infos import StepInfo
from django_chronis.models import Run, Step
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.runs.caller import Caller
from django_chronis.runs.waits import describe_wait
from django_chronis.statuses import RunStatus
from django_chronis.storable import decoded
from django_chronis.workflows.stored_values import load_value


def timeline(caller: Caller, run: Run | None, *, last: int | None = None) -> list[StepInfo]:
    """In the order in which they began. With `last`, only so many at the end."""
    if run is None or not run.has_begun:
        return []
    steps = caller.store.all(Step).filter(run_id=run.id).order_by("-number")
    return [_info(caller, run, step) for step in steps[:last]][::-1]


def _info(caller: Caller, run: Run, step: Step) -> StepInfo:
    value, ended, failed = None, None, None
    if step.kind != StepKind.GATHER:
        value = load_value(step.value_json, step.types_json)
    elif step.value_json:
        stored = decoded(step.value_json, {})
        value, ended, failed = stored["values"], step.children, len(stored["failures"])
    elif step.children is not None:
        counts = caller.store.runs.filter(parent=step.id).aggregate(
            left=Count("id", filter=Q(finished_at=None)), good=Count("id", filter=Q(status=RunStatus.SUCCEEDED.value))
        )
        ended = step.children - counts["left"]
        failed = ended - counts["good"]
    is_waiting = step.status == StepStatus.WAITING and run.finished_at is None
    is_owner = caller.owner is not None  # An error is the site's own code speaking.
    return StepInfo(
        step_id=step.id,
        kind=step.kind,
        name=step.name,
        status=step.status,
        started_at=step.started_at,
        finished_at=step.finished_at,
        tries=step.tries,
        value=value,
        error=None if is_owner else step.error,
        waits_for=describe_wait(step) if is_waiting else None,
        children=step.children,
        children_ended=ended,
        children_failed=failed,
    )
