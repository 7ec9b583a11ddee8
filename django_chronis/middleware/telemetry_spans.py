"""The OpenTelemetry span of an attempt."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from django_chronis.errors import Cancelled, RetryLater
from django_chronis.execution.current_run import CurrentRun, context_of, in_child_process
from django_chronis.timing import format_utc

_KEY = "_opentelemetry"  # In the metadata.
_PROPAGATOR = TraceContextTextMapPropagator()
_FLUSH_MILLISECONDS = 2000


def carried(function: str, queue: str) -> dict[str, object]:
    """Where it is stored, inside a trace: a producer's span, which the attempts continue."""
    if not trace.get_current_span().get_span_context().is_valid:
        return {}
    carrier: dict[str, str] = {}
    attributes = {"chronis.function": function, **_messaging("send", queue)}
    with trace.get_tracer("django_chronis").start_as_current_span(
        f"send {queue}", kind=trace.SpanKind.PRODUCER, attributes=attributes
    ):
        _PROPAGATOR.inject(carrier)
    return {_KEY: carrier}


def _messaging(operation: str, queue: str) -> dict[str, str]:
    names = {
        "system": "django_chronis",
        "operation.name": operation,
        "operation.type": operation,
        "destination.name": queue,
    }
    return {f"messaging.{name}": value for name, value in names.items()}


@contextmanager
def traced(run: CurrentRun) -> Iterator[None]:
    function = context_of(run).function
    attributes: dict[str, str | int] = {
        "chronis.job_id": run.job_id,
        "chronis.run_id": run.run_id,
        "chronis.attempt": run.attempt,
        "chronis.scheduled_for": format_utc(run.scheduled_for),
        "messaging.message.id": run.run_id,
        **_messaging("process", run.queue),
    }
    parent = _PROPAGATOR.extract(carrier if isinstance(carrier := run.metadata.get(_KEY), dict) else {})
    links = [trace.Link(sent)] if (sent := trace.get_current_span(parent).get_span_context()).is_valid else []
    span = trace.get_tracer("django_chronis").start_span(function, parent, trace.SpanKind.CONSUMER, attributes, links)
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield
    except RetryLater:
        span.set_attribute("chronis.put_off", True)
        raise
    except Cancelled:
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
