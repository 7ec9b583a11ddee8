"""What the package raises and warns of."""

import reprlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

_NOT_THE_CALLER = ("django_chronis.", "django.tasks.", "django_tasks.")


class SchedulerError(Exception):
    """The root of every error that this package raises on purpose.

    `field` is the name of the option or argument that was refused, or None if no single one is the cause.
    """

    field: str | None = None

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        if field is not None:
            self.field = field


class InvalidScheduleError(SchedulerError, ValueError):
    """A value was refused. The message names it, the cause and the mend. Nothing was stored."""


class JobNotFoundError(SchedulerError):
    """No schedule or run has this id."""


class JobAlreadyExistsError(SchedulerError):
    """Another schedule has this id."""


class InvalidJobStateError(SchedulerError):
    """The schedule or run is in a state that does not allow the operation."""


class FunctionNotRegisteredError(SchedulerError):
    """The function or callback is not one that a worker could find by name."""


class JobTimeoutError(SchedulerError):
    """An attempt ran past its timeout. It is raised inside a job in a child process, and `on_failure` receives it."""


class _Request(BaseException):
    """What a job asks of its worker by raising. It is no Exception, so that `except Exception` cannot swallow it."""

    def __init__(self, after: float | timedelta | datetime | str | None = None) -> None:
        super().__init__(after)
        self.after = after

    def __str__(self) -> str:
        return "" if self.after is None else f"after {self.after}"


class RetryLater(_Request):
    """A job raises it to make its run pending again, at no cost in attempts.

    `after` is seconds, a timedelta, an aware datetime or a Retry-After header. With none, it may start again at once.
    """


class Retry(_Request):
    """A job raises it to fail this attempt and have another, if it has a retry left, whatever `retry_on` says.

    `after` is as for RetryLater, and takes the place of the retry delay.
    """


class Suspended(RetryLater):
    """Unwinds a workflow that has to wait. Let it pass."""


class Cancelled(BaseException):
    """Raised once in a workflow that was stopped or cancelled, so that it can run steps that undo."""


class WorkflowError(SchedulerError):
    """The workflow broke a rule or passed a limit. Its run fails, whatever it then does."""


class ChildFailed(SchedulerError):
    """What `gather` raises has `failures`, one for each child that did not succeed.

    Each of those is a ChildFailed too, with that child's `position`, `run_id`, `status` and `error`.
    """

    failures: "Sequence[ChildFailed]" = ()
    position: int | None = None
    run_id: str | None = None
    status: str | None = None
    error: str | None = None


class GiveUp(SchedulerError):
    """A job raises it to fail now, whatever retries are left."""


class TaskCancelledError(SchedulerError):
    """Stands in a task's `errors` if it was cancelled, stopped, skipped or set aside. It is never raised."""


class QuotaExceededError(SchedulerError):
    """The owner may not arm another schedule, or not one this frequent."""


class SchedulerWarning(UserWarning):
    """A schedule was stored, but may not do what its author expects."""


@contextmanager
def concerning(field: str) -> Iterator[None]:
    """A refusal raised inside is about this field. Where every create passes, use `try`, which costs nothing."""
    try:
        yield
    except SchedulerError as error:
        error.field = field
        raise


def warn_caller(message: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_NOT_THE_CALLER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SchedulerWarning, stacklevel=level)


def class_path(kind: type) -> str:
    """As a traceback names it."""
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def class_paths(exception: BaseException) -> tuple[str, ...]:
    """Its own class, and then each that it inherits from."""
    return tuple(class_path(each) for each in type(exception).__mro__ if issubclass(each, BaseException))


_brief = reprlib.Repr()

_brief.maxstring = _brief.maxother = 80


def shown(value: object) -> str:
    """A value as an error message quotes it: one line, and short however large the value is."""
    try:
        return _brief.repr(value)
    except ValueError:  # An integer past Python's limit on digits.
        return f"<a huge {type(value).__name__}>"


class WorkerLost(SchedulerError):
    """The worker of an attempt stopped, died or let its lease lapse."""


class ChildDied(SchedulerError):
    """The child process of an attempt ended without an answer."""


class DiedBeforeCall(ChildDied):
    """The job was not called, so another child may call it."""


class RolledBack(SchedulerError):
    """What a job, an adapter or a callback wrote was undone after it returned."""


class Stopped(BaseException):
    """Raised inside a job's thread when its time is up. Not an Exception, so that few handlers swallow it."""
