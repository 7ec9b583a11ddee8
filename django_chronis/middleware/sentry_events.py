"""What Sentry is told of an attempt."""

import hashlib
import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import sentry_sdk
from django.utils.text import slugify
from sentry_sdk.crons import capture_checkin

from django_chronis.api.polling import scheduler
from django_chronis.db.clock import elapsed
from django_chronis.errors import JobTimeoutError, RetryLater
from django_chronis.execution.current_run import CurrentRun, context_of, in_child_process
from django_chronis.schedules.definition import draft_with_slot
from django_chronis.timing import Cron, Interval, format_utc

_FLUSH_SECONDS = 2
_SLUG_LENGTH = 50
_KEY = "_sentry"  # In the metadata.
_ENDLESS_MINUTES = 28 * 24 * 60  # The longest runtime that Sentry takes.


def carried(function: str, queue: str) -> dict[str, object]:
    """Where it is stored, inside a trace: a publishing span, which the attempts continue."""
    if sentry_sdk.get_current_span() is None:
        return {}
    with sentry_sdk.start_span(name=function, attributes=_messaging("queue.publish", queue)):
        return {_KEY: {"sentry-trace": sentry_sdk.get_traceparent(), "baggage": sentry_sdk.get_baggage()}}


def _messaging(operation: str, queue: str) -> dict[str, Any]:
    return {"sentry.op": operation, "messaging.system": "django_chronis", "messaging.destination.name": queue}


@contextmanager
def _continued(run: CurrentRun) -> Iterator[None]:
    sentry_sdk.continue_trace(headers if isinstance(headers := run.metadata.get(_KEY), dict) else {})
    attributes = _messaging("queue.process", run.queue) | {
        "messaging.message.id": run.run_id,
        "messaging.message.retry.count": run.attempt - 1,
        "messaging.message.receive.latency": max((datetime.now(UTC) - run.scheduled_for).total_seconds(), 0) * 1000,
    }
    asked = None
    with sentry_sdk.start_span(name=run.function, attributes=attributes, parent_span=None):
        try:
            yield
        except RetryLater as request:  # It must not mark the span as failed.
            asked = request
        except Exception as exception:  # Not a cancelling or a timeout: the worker's record says why that happened.
            if not isinstance(exception, JobTimeoutError):
                sentry_sdk.capture_exception(exception)
            raise
    if asked:
        raise asked


@contextmanager
def reported(run: CurrentRun) -> Iterator[None]:
    function, is_declared = context_of(run).function, run.job_id in scheduler.gateway.registry.declarations
    with sentry_sdk.isolation_scope() as scope:
        scope.clear_breadcrumbs()
        _tag(scope, run.job_id, run.run_id, run.attempt, function)
        options = sentry_sdk.get_client().options  # From version 3, `data_collection` replaces `send_default_pii`.
        sends_users = (options.get("data_collection") or {}).get("user_info", options.get("send_default_pii"))
        personal = {"owner": run.owner} if sends_users else {}
        scope.set_context("run", {"scheduled_for": format_utc(run.scheduled_for), **personal})
        began, status = elapsed(), None
        if is_declared:
            _check_in(run.job_id, run.run_id, run.attempt, "in_progress")
        try:
            with _continued(run):
                yield
            status = "ok"
        except RetryLater:  # The same attempt goes on later, under the same check-in.
            raise
        except Exception as exception:
            status = None if isinstance(exception, JobTimeoutError) else "error"
            raise
        finally:
            if is_declared and status:
                _check_in(run.job_id, run.run_id, run.attempt, status, elapsed() - began)
            if in_child_process.is_set():  # A child is killed, and never exits.
                sentry_sdk.flush(_FLUSH_SECONDS)


def report_record(record: logging.LogRecord) -> None:
    """The worker's record of a failed attempt. Sentry drops an exception that it has been sent already."""
    job_id, run_id, attempt, function = (vars(record)[name] for name in ("job_id", "run_id", "attempt", "function"))
    if function and record.exc_info:
        with sentry_sdk.isolation_scope() as scope:
            _tag(scope, job_id, run_id, attempt, function)
            if sentry_sdk.capture_exception(record.exc_info[1]) and job_id in scheduler.gateway.registry.declarations:
                _check_in(job_id, run_id, attempt, "error")


def _tag(scope: sentry_sdk.Scope, job_id: str, run_id: str, attempt: int, function: str) -> None:
    scope.set_tags({"job_id": job_id, "run_id": run_id, "attempt": attempt, "function": function})
    # Jobs that are made at run time have an id each, so those are grouped by what they call.
    scope.fingerprint = ["{{ default }}", job_id if job_id in scheduler.gateway.registry.declarations else function]


def _check_in(job_id: str, run_id: str, attempt: int, status: str, duration: float | None = None) -> None:
    capture_checkin(_slug(job_id), _digest(f"{run_id} {attempt}")[:32], status, duration, _monitor(job_id))


def _slug(job_id: str) -> str:
    slug = slugify(re.sub(r"[.:/]", "-", job_id))
    return slug if 0 < len(slug) <= _SLUG_LENGTH else f"{slug[-_SLUG_LENGTH + 9 :]}-{_digest(job_id)[:8]}".strip("-_")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@lru_cache(1000)
def _monitor(job_id: str) -> Any:
    """The job's timing, if Sentry can say it. With this, Sentry makes the monitor by itself."""
    fields = scheduler.gateway.registry.declarations[job_id].fields
    job, _ = draft_with_slot(scheduler.gateway.caller(name="code"), fields, datetime.now(UTC))
    trigger = job.stored_trigger()
    limits = {
        "max_runtime": min(math.ceil(job.timeout_seconds / 60) + 1, _ENDLESS_MINUTES)
        if job.timeout_seconds
        else _ENDLESS_MINUTES,
        "checkin_margin": min(max(math.ceil((job.jitter + job.misfire_threshold_seconds) / 60), 1), _ENDLESS_MINUTES),
    }
    if isinstance(trigger, Cron) and trigger.pattern.is_standard:
        return {
            "schedule": {"type": "crontab", "value": trigger.pattern.expression},
            "timezone": job.timezone,
            **limits,
        }
    if isinstance(trigger, Interval) and trigger.seconds % 60 == 0:
        return {"schedule": {"type": "interval", "value": int(trigger.seconds // 60), "unit": "minute"}, **limits}
    return None
