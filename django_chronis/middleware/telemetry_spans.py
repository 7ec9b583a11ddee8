"""The OpenTelemetry span of an attempt."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

from django_chronis.errors import RetryLater
from django_chronis.execution.current_run import CurrentRun, context_of, in_child_process
from django_chronis.timing import format_utc

_FLUSH_MILLISECONDS = 2000


@contextmanager
def traced(run: CurrentRun) -> Iterator[None]:
    function = context_of(run).function
    attributes: dict[str, str | int] = {
        "chronis.job_id": run.job_id,
        "chronis.run_id": run.run_id,
        "chronis.attempt": run.attempt,
        "chronis.scheduled_for": format_utc(run.scheduled_for),
    }
    span = trace.get_tracer("django_chronis").start_span(function, kind=trace.SpanKind.CONSUMER, attributes=attributes)
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield
    except RetryLater:
        span.set_attribute("chronis.put_off", True)
        raise
    except BaseException as exception:  # Also a timeout, which cancels an async job.
        span.record_exception(exception)
        span.set_status(trace.StatusCode.ERROR, type(exception).__name__)
        raise
    finally:
        span.end()
        # A child is killed, and never exits. Only the SDK's provider can flush.
        if in_child_process.is_set() and (flush := getattr(trace.get_tracer_provider(), "force_flush", None)):
            flush(_FLUSH_MILLISECONDS)
