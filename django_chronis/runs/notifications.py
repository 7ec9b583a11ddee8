"""Telling of what has been stored: a log line for each run, then signals and callbacks."""

import logging
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any

from django.dispatch import Signal

from django_chronis import signals
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition, job_info
from django_chronis.registry.functions import Registry
from django_chronis.runs.log_lines import log_reports
from django_chronis.runs.unit_of_work import News, Report
from django_chronis.statuses import FAILURES, SUCCESSES, RunStatus

Callback = Callable[..., Any]

_SIGNALS: dict[str, Signal] = {
    RunStatus.SUCCEEDED: signals.run_succeeded,
    RunStatus.HANDED_OFF: signals.run_succeeded,
    RunStatus.MISSED: signals.run_missed,
    RunStatus.SKIPPED: signals.run_skipped,
    RunStatus.EMITTED: signals.event_emitted,
    **dict.fromkeys(FAILURES, signals.run_failed),
}


@dataclass(frozen=True)
class Callbacks:
    """Where a schedule's own callbacks are found, and the scheduler's, which follow them."""

    registry: Registry | None = None
    on_success: Callback | None = None
    on_failure: Callback | None = None
    run_log: logging.Logger = logger.logger


class Notifier:
    """`submit` is given the reports that somebody listens for, and has `tell` called for each.

    `call` calls a function with arguments, keeping one listener from harming the next. It waits for an async one.
    """

    def __init__(self, callbacks: Callbacks, submit: Callable[[list[Report]], object], call: Callback) -> None:
        self._callbacks, self._submit, self._call = callbacks, submit, call

    def publish(self, reports: list[Report]) -> None:
        log_reports(self._callbacks.run_log, reports)
        ended = (each for each in reports if each.news is News.ENDED)
        wanted = [each for each in reports if each.news is News.SLOW] if signals.run_slow.receivers else []
        for report in ended:
            if report.run is None:
                continue
            if self._has_audience(report.definition, report.run):
                wanted.append(report)
            elif task := self._task(report.definition, report.run):
                if _task_results().finishing_may_block(report.definition, report.run):
                    wanted.append(report)
                else:  # Only Django's log line listens, and that costs less than handing it to a thread.
                    _task_results().send_finished(task, report.definition, report.run, None)
        if wanted:
            self._submit(wanted)

    def tell(self, report: Report) -> None:
        definition, run = report.definition, report.run
        assert run is not None
        job = job_info(definition, run)
        is_slow = report.news is News.SLOW
        for signal in (signals.run_slow,) if is_slow else _signals(run):
            self._call(partial(signal.send_robust, Schedule, run=run.info(job.job_id), job=job))
        if is_slow:
            return
        if task := self._task(definition, run):
            try:
                self._call(_task_results().send_finished, task, definition, run, report.exception)
            except Exception:  # Reading its earlier attempts can fail.
                logger.exception("task_finished could not be sent for %s.", job.job_id)
        name, general = self._named(definition, run)
        own = self._callbacks.registry.callback(name) if name and self._callbacks.registry else None
        if name and own is None:
            logger.error("The callback %r of %s is not registered in this process.", name, job.job_id)
        error = report.exception if isinstance(report.exception, Exception) else SchedulerError(run.error)
        args = (job.job_id, error, job) if run.status in FAILURES else (job.job_id, job)
        for callback in filter(None, (own, general)):
            try:
                self._call(callback, *args)
            except BaseException:
                logger.exception("A callback of %s raised.", job.job_id)

    def _has_audience(self, definition: Definition, run: Run) -> bool:
        for signal in _signals(run):
            if signal.receivers:
                return True
        return any(self._named(definition, run))

    def _task(self, definition: Definition, run: Run) -> Any:
        """The django.tasks task that the run has called, if it has and this process knows it."""
        registry = self._callbacks.registry
        if not (registry and run.has_begun):
            return None
        return registry.called_task(definition.function, enqueued=definition.is_enqueued)

    def _named(self, definition: Definition, run: Run) -> tuple[str | None, Callback | None]:
        if run.status in SUCCESSES:
            return definition.on_success, None if definition.is_rule else self._callbacks.on_success
        if run.status in FAILURES:
            return definition.on_failure, self._callbacks.on_failure
        return None, None


def publish_here(reports: list[Report]) -> None:
    """In the caller's own thread, for a unit of work that no worker opened."""
    wanted: list[Report] = []
    notifier = Notifier(Callbacks(), wanted.extend, operator.call)
    notifier.publish(reports)
    for report in wanted:
        notifier.tell(report)


@cache
def _task_results() -> Any:
    """Imported late: a site with no tasks need not have django.tasks."""
    return import_module("django_chronis.runs.task_results")


def _signals(run: Run) -> tuple[Signal, ...]:
    if run.status == RunStatus.MISSED and run.event_json:
        return signals.run_missed, signals.event_emitted
    return (_SIGNALS[run.status],) if run.status in _SIGNALS else ()
