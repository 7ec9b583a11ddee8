"""What the package raises and warns of."""

import reprlib


class SchedulerError(Exception):
    """The root of every error that this package raises on purpose."""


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
    """An attempt ran past its timeout. `on_failure` receives it."""


class TaskCancelledError(SchedulerError):
    """Stands in a task's `errors` if it was cancelled, stopped, skipped or set aside. It is never raised."""


class QuotaExceededError(SchedulerError):
    """The owner may not arm another schedule, or not one this frequent."""


class SchedulerWarning(UserWarning):
    """A schedule was stored, but may not do what its author expects."""


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def shown(value: object) -> str:
    """A value as an error message quotes it: one line, and short however large the value is."""
    try:
        return _brief.repr(value)
    except ValueError:  # An integer past Python's limit on digits.
        return f"<a huge {type(value).__name__}>"
