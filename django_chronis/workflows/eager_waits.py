"""The waits where no worker runs the workflow, as under EAGER: children run in place, and nothing waits."""

from collections.abc import Sequence
from typing import Any

from django_chronis.errors import WorkflowError
from django_chronis.runs.outcome import failure
from django_chronis.statuses import RunStatus
from django_chronis.workflows.child_outcomes import Failure, in_order
from django_chronis.workflows.replay import Place, Replay


def sleep(replay: Replay, place: Place, end: object) -> None:
    """It returns at once."""


def receive(replay: Replay, place: Place, names: list[str], end: object) -> tuple[str, Any]:
    if end is None:
        raise WorkflowError(
            f"No message {place.name!r} can come while the workflow runs in its caller. Use simulate()."
        )
    raise TimeoutError(f"No message {place.name!r} came.")


def gather(replay: Replay, place: Place, items: Sequence[Any], limit: int | None, raises: bool) -> list[Any]:
    run, values, failures, cause = replay.run, list[Any](), [], None
    for position, (task, args, kwargs) in enumerate(items):
        child = task.using(
            owner=run.owner if task.owner is None else None, metadata=run.metadata | (task.metadata or {})
        )
        try:
            values.append(child.get_backend().run_eagerly(child, args, kwargs).return_value)
        except Exception as exception:
            values.append(None)
            failures.append(Failure(position, None, RunStatus.FAILED.value, failure(exception).error))
            cause = cause or exception
    found, error = in_order(values, failures)
    if error and raises:
        raise error from cause
    return found
