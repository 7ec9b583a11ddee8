"""A run as django.tasks sees it: its result, and the signals for its start and its end."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.dispatch import Signal
from django.utils.log import RequireDebugTrue

from django_chronis.errors import TaskCancelledError
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.models.call import Definition, call_of
from django_chronis.options import TASK_PRIORITY_OFFSET
from django_chronis.registry.django_tasks import backend_class, signals
from django_chronis.runs.task_state import TaskState
from django_chronis.statuses import FAILURES, RunStatus
from django_chronis.storable import decoded

_CLASS = re.compile(r"[^:\s]+")
_MOVED = re.compile(r"^django_chronis\.(runners|executors)\.\w+\.")  # Where 0.2.0 had the classes that it stored.
_STATUSES: dict[str, str] = {
    RunStatus.PENDING: "READY",
    RunStatus.RUNNING: "RUNNING",
    RunStatus.SUCCEEDED: "SUCCESSFUL",
}
_ENDS_OF_ATTEMPTS = frozenset({RunStatus.SUCCEEDED, *FAILURES})


def stored_state(job: Schedule) -> TaskState | None:
    """Of a one-shot. None if it has run, but its runs have been pruned or were left behind by an export."""
    if job.only_run:
        return state_of_run(call_of(job.only_run), job.only_run, "")
    # No run that is newer than the schedule as it was read, so that the two agree.
    runs = _runs_through(job, job.last_sequence)
    state = _state(job, runs, job.task_backend, is_whole=True)
    if job.is_set_aside and state.status != "RUNNING" and not (runs and runs[-1].finished_at):
        _call_off(state, f"It is {job.status}. {job.reason or ''}", job.ended_at or job.updated_at)
    elif job.ended_at and not runs:
        return None
    elif job.next_slot and state.finished_at and not job.is_set_aside:  # It has been given a new time.
        state.status, state.finished_at = "READY", None
    return state


def state_of_run(job: Definition, run: Run, backend: str) -> TaskState:
    """As of that run. There is no query for a first attempt."""
    earlier = _runs_through(job, run.sequence - 1) if isinstance(job, Schedule) and job.is_enqueued else []
    return _state(job, [*earlier, run], job.task_backend or backend, is_whole=job.is_enqueued)


def needs_query(job: Definition, run: Run) -> bool:
    return _retried_attempts(run) > 0 or (job.is_enqueued and run.sequence > 1)


def _runs_through(job: Schedule, sequence: int) -> list[Run]:
    if not sequence:
        return []
    return list(Run.objects.using(job._state.db).filter(schedule=job.id, sequence__lte=sequence).order_by("sequence"))


def _state(job: Definition, runs: Sequence[Run], backend: str, *, is_whole: bool) -> TaskState:
    """An enqueued task is one `whole` result, however often it is run. Each run of any other schedule is a result."""
    created_at, when = _times(job, runs) if is_whole else (runs[0].created_at, None)
    state = TaskState(
        id=job.job_id if is_whole else runs[0].id,
        backend=backend,
        queue_name=job.queue,
        priority=job.priority - TASK_PRIORITY_OFFSET,
        run_after=None if when == created_at else when,
        args=decoded(job.args_json, []),
        kwargs=decoded(job.kwargs_json, {}),
        enqueued_at=created_at,
    )
    for run in runs:
        _add_run(state, run)
    return state


def _add_run(state: TaskState, run: Run) -> None:
    attempts: list[Attempt | Run] = []
    if retried := _retried_attempts(run):
        attempts += Attempt.objects.using(run._state.db).filter(run=run.id, number__lte=retried).order_by("number")
    if len(attempts) < run.attempt:
        attempts.append(run)
    for attempt in attempts:
        state.worker_ids.append(attempt.worker or "")
        state.started_at = state.started_at or attempt.started_at
        state.last_attempted_at = attempt.started_at
        if attempt.status in FAILURES:
            error = attempt.error or ""
            state.errors.append((_class_path(error), attempt.traceback or error))
    state.status, state.finished_at = _STATUSES.get(run.status, "FAILED"), run.finished_at
    state.return_value = decoded(run.result_json, None)
    if run.finished_at and run.status not in _ENDS_OF_ATTEMPTS:
        _call_off(state, f"It was {run.status}. {run.reason or ''}", run.finished_at)


def _retried_attempts(run: Run) -> int:
    """How many rows of Attempt it may have. One that waits for a retry, or was cancelled there, has its latest too."""
    holds_latest = run.is_running or run.status in _ENDS_OF_ATTEMPTS
    return max(run.attempt - holds_latest, 0)


def _call_off(state: TaskState, why: str, at: datetime) -> None:
    path = f"{TaskCancelledError.__module__}.{TaskCancelledError.__name__}"
    state.status, state.finished_at = "FAILED", at
    state.errors.append((path, f"{path}: {why}".strip()))


def _class_path(error: str) -> str:
    """A task's error begins with its class, which Python names with no module if it is built in."""
    name = found[0] if (found := _CLASS.match(error)) else "Exception"
    return _MOVED.sub("django_chronis.errors.", name) if "." in name else f"builtins.{name}"


def _times(job: Definition, runs: Sequence[Run]) -> tuple[datetime, datetime | None]:
    """When it was enqueued, and for when."""
    if not isinstance(job, Schedule):
        return runs[0].created_at, runs[0].scheduled_for
    with suppress(KeyError, TypeError, ValueError):
        return job.created_at, datetime.fromisoformat(decoded(job.trigger_args_json, {})["when"])
    return job.created_at, None


def send_started(task: Any, job: Definition, run: Run) -> None:
    if _site_listens(signals.task_started, signals.log_task_started) or _info_is_logged():
        _send(signals.task_started, task, state_of_run(job, run, task.backend))


def send_finished(task: Any, job: Definition, run: Run, exception: BaseException | None) -> None:
    has_audience = _site_listens(signals.task_finished, signals.log_task_finished) or _info_is_logged()
    if run.status == RunStatus.SUCCEEDED and not has_audience:
        return
    state = state_of_run(job, run, task.backend)
    if exception is None:
        _send(signals.task_finished, task, state)
        return
    frames = exception.__traceback__
    try:
        raise exception
    except BaseException:  # Receivers find the error in sys.exc_info(), as they do with Django's own backend.
        exception.__traceback__ = frames
        _send(signals.task_finished, task, state)


def starting_may_block(job: Definition, run: Run) -> bool:
    return _site_listens(signals.task_started, signals.log_task_started) or needs_query(job, run)


def finishing_may_block(job: Definition, run: Run) -> bool:
    """A failure may: Django logs it as an error, which it mails to the site's admins."""
    if run.status != RunStatus.SUCCEEDED:
        return True
    return _site_listens(signals.task_finished, signals.log_task_finished) or needs_query(job, run)


def _site_listens(signal: Signal, logs: object) -> bool:
    """Whether the signal has a receiver beside the one with which Django logs it."""
    return any(key != id(logs) for (key, _), *_ in signal.receivers)


def _info_is_logged() -> bool:
    """Whether Django's line about a task would reach a handler. By default it is made, and dropped unless DEBUG is on.

    Making the two results and log records of a run that nobody hears of would halve the rate of short tasks.
    """
    logger: logging.Logger | None = signals.logger
    if not signals.logger.isEnabledFor(logging.INFO):
        return False
    while logger:
        for handler in logger.handlers:
            if handler.level <= logging.INFO and (settings.DEBUG or RequireDebugTrue not in map(type, handler.filters)):
                return True
        logger = logger.parent if logger.propagate else None
    return False


def _send(signal: Signal, task: Any, state: TaskState) -> None:
    signal.send_robust(backend_class(state.backend), task_result=state.result(task))
