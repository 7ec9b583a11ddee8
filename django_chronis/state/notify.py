"""Telling of what has been stored: a log line for each run, then signals and callbacks."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.dispatch import Signal

from django_chronis import signals
from django_chronis.errors import SchedulerError
from django_chronis.executors.calls import as_request, resolved
from django_chronis.executors.threads import ThreadPool
from django_chronis.logs import log_lines, logger
from django_chronis.models import Run, Schedule
from django_chronis.registry.functions import Registry
from django_chronis.state.unit_of_work import Report
from django_chronis.statuses import FAILURES, SUCCESSES, RunStatus
from django_chronis.timing import format_utc

Callback = Callable[..., Any]

_SIGNALS: dict[str, Signal] = {
    RunStatus.SUCCEEDED: signals.run_succeeded,
    RunStatus.HANDED_OFF: signals.run_succeeded,
    RunStatus.MISSED: signals.run_missed,
    RunStatus.EMITTED: signals.event_emitted,
    **dict.fromkeys(FAILURES, signals.run_failed),
}
_LEVELS: dict[str, int] = {
    RunStatus.PENDING: logging.WARNING,
    RunStatus.MISSED: logging.WARNING,
    **dict.fromkeys(FAILURES, logging.ERROR),
}


@dataclass(frozen=True)
class Callbacks:
    """Where a schedule's own callbacks are found, and the scheduler's, which follow them."""

    registry: Registry | None = None
    on_success: Callback | None = None
    on_failure: Callback | None = None
    run_log: logging.Logger = logger.logger


class Notifier:
    def __init__(self, callbacks: Callbacks, threads: int, *, inline: bool) -> None:
        self._callbacks, self._inline = callbacks, inline
        # Threads of their own, so that a slow callback delays neither results nor other jobs.
        self._pool: ThreadPool[Report] = ThreadPool("callback", threads, partial(as_request, self._tell))

    @property
    def is_idle(self) -> bool:
        return not self._pool.unfinished

    def announce(self, reports: list[Report]) -> None:
        _log(self._callbacks.run_log, reports)
        wanted = [each for each in reports if each.run and self._has_audience(each.schedule, each.run)]
        if self._inline:
            for report in wanted:
                self._tell(report)
        elif wanted:
            self._pool.submit(wanted)

    def close(self) -> None:
        self._pool.close()

    def _has_audience(self, schedule: Schedule, run: Run) -> bool:
        for signal in _signals(run):
            if signal.receivers:
                return True
        return any(self._named(schedule, run))

    def _named(self, schedule: Schedule, run: Run) -> tuple[str | None, Callback | None]:
        if run.status in SUCCESSES:
            return schedule.on_success, None if schedule.is_rule else self._callbacks.on_success
        if run.status in FAILURES:
            return schedule.on_failure, self._callbacks.on_failure
        return None, None

    def _tell(self, report: Report) -> None:
        schedule, run = report.schedule, report.run
        assert run is not None
        job = schedule.info()
        for signal in _signals(run):
            signal.send_robust(Schedule, run=run.info(job.job_id), job=job)
        name, general = self._named(schedule, run)
        own = self._callbacks.registry.callback(name) if name and self._callbacks.registry else None
        if name and own is None:
            logger.error("The callback %r of %s is not registered in this process.", name, job.job_id)
        error = report.exception if isinstance(report.exception, Exception) else SchedulerError(run.error)
        args = (job.job_id, error, job) if run.status in FAILURES else (job.job_id, job)
        for callback in filter(None, (own, general)):
            try:
                resolved(callback(*args))
            except BaseException:
                logger.exception("A callback of %s raised.", job.job_id)


def _signals(run: Run) -> tuple[Signal, ...]:
    if run.status == RunStatus.MISSED and run.event_json:
        return signals.run_missed, signals.event_emitted
    return (_SIGNALS[run.status],) if run.status in _SIGNALS else ()


def _log(to: logging.Logger, reports: list[Report]) -> None:
    lines = []
    for report in reports:
        level = _LEVELS.get(report.run.status, logging.INFO) if report.run else logging.ERROR
        if to.isEnabledFor(level):
            lines.append((level, _line(report.schedule, report.run)))
    log_lines(to, lines)


def _line(schedule: Schedule, run: Run | None) -> str:
    if run is None:
        return f"{schedule.job_id} is broken and set aside. {schedule.reason}"
    # A rule is named by its id alone: its title may be somebody's private reminder.
    plain = schedule.is_rule or schedule.function == schedule.job_id
    name = schedule.job_id if plain else f"{schedule.job_id} ({schedule.function})"
    return f"{name} {_what(run)} [{run.id}, due {format_utc(run.scheduled_for)}]"


def _what(run: Run) -> str:
    said = run.error or run.reason
    error = " ".join(said[:300].split()) if said else ""
    if run.status == RunStatus.PENDING and run.due_at:
        return f"failed attempt {run.attempt}, and tries again at {format_utc(run.due_at)}: {error}"
    what = run.status.replace("_", " ") + (f" {run.slots} slots" if run.slots > 1 and not run.attempt else "")
    if run.started_at and run.finished_at:
        what += f" in {(run.finished_at - run.started_at).total_seconds():.3f} s"
    return f"{what}: {error}" if error else what
