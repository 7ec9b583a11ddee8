"""What Sentry is told of an attempt."""

import hashlib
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
from django_chronis.errors import RetryLater
from django_chronis.executors.current_run import CurrentRun, context_of, in_child_process
from django_chronis.operations.spec.draft import draft_with_slot
from django_chronis.timing import Cron, Interval, format_utc

_FLUSH_SECONDS = 2
_SLUG_LENGTH = 50


@contextmanager
def reported(run: CurrentRun) -> Iterator[None]:
    function, is_declared = context_of(run).function, run.job_id in scheduler._registry.declarations
    with sentry_sdk.isolation_scope() as scope:
        scope.clear_breadcrumbs()
        scope.set_tags({"job_id": run.job_id, "run_id": run.run_id, "attempt": run.attempt, "function": function})
        scope.set_context("run", {"scheduled_for": format_utc(run.scheduled_for), "owner": run.owner})
        began, status = elapsed(), None
        if is_declared:
            _check_in(run, "in_progress")
        try:
            yield
            status = "ok"
        except RetryLater:  # The same attempt goes on later, under the same check-in.
            raise
        except BaseException as exception:
            status = "error"
            # Jobs that are made at run time have an id each, so those are grouped by what they call.
            scope.fingerprint = ["{{ default }}", run.job_id if is_declared else function]
            sentry_sdk.capture_exception(exception)
            raise
        finally:
            if is_declared and status:
                _check_in(run, status, elapsed() - began)
            if in_child_process.is_set():  # A child is killed, and never exits.
                sentry_sdk.flush(_FLUSH_SECONDS)


def _check_in(run: CurrentRun, status: str, duration: float | None = None) -> None:
    check_in_id = _digest(f"{run.run_id} {run.attempt}")[:32]
    capture_checkin(_slug(run.job_id), check_in_id, status, duration, _monitor(run.job_id))


def _slug(job_id: str) -> str:
    slug = slugify(re.sub(r"[.:/]", "-", job_id))
    return slug if 0 < len(slug) <= _SLUG_LENGTH else f"{slug[-_SLUG_LENGTH + 9 :]}-{_digest(job_id)[:8]}".strip("-_")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@lru_cache(1000)
def _monitor(job_id: str) -> Any:
    """The job's timing, if Sentry can say it. With this, Sentry makes the monitor by itself."""
    fields = scheduler._registry.declarations[job_id].fields
    job, _ = draft_with_slot(scheduler._caller(name="code"), fields, datetime.now(UTC))
    trigger = job.stored_trigger()
    if isinstance(trigger, Cron) and trigger.pattern.is_standard:
        return {"schedule": {"type": "crontab", "value": trigger.pattern.expression}, "timezone": job.timezone}
    if isinstance(trigger, Interval) and trigger.seconds % 60 == 0:
        return {"schedule": {"type": "interval", "value": int(trigger.seconds // 60), "unit": "minute"}}
    return None
