"""Sending the task_started and task_finished of django.tasks."""

import logging
from typing import Any

from django.conf import settings
from django.dispatch import Signal
from django.utils.log import RequireDebugTrue

from django_chronis.executors.task_calls import TaskState
from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.registry.django_tasks import backend_class, signals
from django_chronis.state.task_results import needs_query, state_of_run
from django_chronis.statuses import RunStatus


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
