"""Middleware for `CHRONIS["MIDDLEWARE"]`. Each needs the extra of its own name, which is imported only when it runs."""

import logging
from contextlib import AbstractContextManager, suppress

from django_chronis.conf import site_settings
from django_chronis.execution.current_run import CurrentRun
from django_chronis.logs import RUN_LINE, logger

__all__ = ["opentelemetry", "sentry"]


def sentry(run: CurrentRun) -> AbstractContextManager[None]:
    """Sends a failed attempt's exception to Sentry, and for a job that the code declares, cron check-ins."""
    from django_chronis.middleware.sentry_events import reported

    return reported(run)


def opentelemetry(run: CurrentRun) -> AbstractContextManager[None]:
    """Makes each attempt a span, in the trace of whoever stored the task or one-shot job."""
    from django_chronis.middleware.telemetry_spans import traced

    return traced(run)


def _carry_sentry(function: str, queue: str) -> dict[str, object]:
    from django_chronis.middleware.sentry_events import carried

    return carried(function, queue)


def _carry_opentelemetry(function: str, queue: str) -> dict[str, object]:
    from django_chronis.middleware.telemetry_spans import carried

    return carried(function, queue)


vars(sentry)["carry_trace"], vars(opentelemetry)["carry_trace"] = _carry_sentry, _carry_opentelemetry


def _send_failure_to_sentry(record: logging.LogRecord) -> bool:
    """For the failures that no middleware sees: a timeout, a child's death or a lost worker."""
    if record.exc_info and record.funcName == RUN_LINE and f"{__name__}.sentry" in site_settings().middleware:
        with suppress(Exception):
            from django_chronis.middleware.sentry_events import report_record

            report_record(record)
    return True


logger.logger.addFilter(_send_failure_to_sentry)
