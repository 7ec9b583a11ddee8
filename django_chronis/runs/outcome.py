"""How an attempt ended, as a value. It needs no database, so a child process makes one too."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from traceback import format_exception, format_exception_only, format_tb
from typing import Literal

from django_chronis.errors import WorkerLost
from django_chronis.statuses import Cause, RunStatus
from django_chronis.storable import storable


@dataclass(frozen=True, slots=True)
class Outcome:
    """How an attempt ended. With no status it never began, and if `pending` the job put it off: neither counts."""

    status: RunStatus | None
    result_json: str | None = None
    task_id: str | None = None
    cause: Cause | None = None
    reason: str | None = None
    exception: BaseException | None = None
    error: str | None = None
    traceback: str | None = None
    log: str | None = None
    progress_json: str | None = None
    checkpoint_json: str | None = None
    wait: float = 0  # The least number of seconds before the next attempt.
    not_before: datetime | None = None
    retry: Literal["by_policy", "as_asked", "at_once", "never"] = "by_policy"
    raised: tuple[str, ...] = ()  # The classes of the job's own exception, for `retry_on`.
    at_steps: tuple[str, ...] | None = None  # Of a workflow: the steps at which it waits if `pending`, or has failed.
    crashed: bool = False  # It was lost because its worker died, or let its lease lapse.


SUCCEEDED = Outcome(RunStatus.SUCCEEDED)

EMITTED = Outcome(RunStatus.EMITTED)

NOT_BEGUN = Outcome(None)

STOPPED = Outcome(RunStatus.CANCELLED, cause=Cause.STOP, reason="Stopped on request.")


def failure(exception: BaseException, status: RunStatus = RunStatus.FAILED) -> Outcome:
    """Never raises, however odd the exception is.

    Keep it in no variable of a frame above the job: the cycle would hold the job's memory for a long time.
    """
    error = (
        _text(lambda: "".join(format_exception_only(exception)).strip())
        or _text(lambda: f"{type(exception).__name__}: {exception}")
        or _text(lambda: type(exception).__name__)
        or "An exception that cannot be shown."
    )
    return Outcome(status, exception=exception, error=error, traceback=_text(lambda: _traceback(exception, error)))


def _traceback(exception: BaseException, error: str) -> str | None:
    frames = exception.__traceback__ and exception.__traceback__.tb_next  # It starts below our own frame.
    if frames is None:
        return None
    whole = _text(lambda: "".join(format_exception(type(exception), exception, frames)))
    return whole or f"Traceback (most recent call last):\n{''.join(format_tb(frames))}{error}\n"


def _text(describe: Callable[[], str | None]) -> str | None:
    try:
        text = describe()
        return storable(text) if text else None
    except BaseException:  # Describing an exception runs its own code, which may even exit.
        return None


def lost(why: str, *, crashed: bool = True) -> Outcome:
    """A worker that stops on request has not `crashed`, so the run cannot have been the cause."""
    return replace(failure(WorkerLost(why), RunStatus.LOST), crashed=crashed)


LEASE_LAPSED = lost("The worker could not renew its lease, and stopped the job.")
