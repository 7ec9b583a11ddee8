"""Middleware for `CHRONIS["MIDDLEWARE"]`. Each needs the extra of its own name, which is imported only when it runs."""

from contextlib import AbstractContextManager

from django_chronis.executors.current_run import CurrentRun

__all__ = ["opentelemetry", "sentry"]


def sentry(run: CurrentRun) -> AbstractContextManager[None]:
    """Sends a failed attempt's exception to Sentry, and for a job that the code declares, cron check-ins."""
    from django_chronis.middleware.sentry_events import reported

    return reported(run)


def opentelemetry(run: CurrentRun) -> AbstractContextManager[None]:
    """Makes each attempt a span, and the root of a trace."""
    from django_chronis.middleware.spans import traced

    return traced(run)
