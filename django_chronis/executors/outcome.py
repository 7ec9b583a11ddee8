from dataclasses import dataclass
from traceback import format_exception, format_exception_only
from typing import Literal

from django_chronis.db.storable import storable
from django_chronis.statuses import Cause, RunStatus


@dataclass(frozen=True, slots=True)
class Outcome:
    """How an attempt ended. With no status it never began, and does not count."""

    status: RunStatus | None
    result_json: str | None = None
    task_id: str | None = None
    cause: Cause | None = None
    reason: str | None = None
    exception: BaseException | None = None
    error: str | None = None
    traceback: str | None = None
    log: str | None = None
    wait: float = 0  # The least number of seconds before the next attempt.
    retry: Literal["by_policy", "at_once", "never"] = "by_policy"


SUCCEEDED = Outcome(RunStatus.SUCCEEDED)
EMITTED = Outcome(RunStatus.EMITTED)
NOT_BEGUN = Outcome(None)


def failure(exception: BaseException, status: RunStatus = RunStatus.FAILED) -> Outcome:
    """Keep it in no variable of a frame above the job: the cycle would hold the job's memory for a long time."""
    # The traceback starts below our own frame.
    frames = exception.__traceback__ and exception.__traceback__.tb_next
    return Outcome(
        status,
        exception=exception,
        error=storable("".join(format_exception_only(exception)).strip()),
        traceback=storable("".join(format_exception(type(exception), exception, frames))) if frames else None,
    )
