"""The `step` decorator. It is used while Django starts, so it leaves the models to `step_calls`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial, wraps
from typing import Any, TypeVar, overload

from asgiref.sync import markcoroutinefunction

from django_chronis import values
from django_chronis.errors import InvalidScheduleError
from django_chronis.execution.current_run import active_step
from django_chronis.options import OPTIONS, respelled
from django_chronis.registry.addresses import is_async
from django_chronis.registry.annotations import signature_of
from django_chronis.workflows.replay import Replay
from django_chronis.workflows.stored_values import digest_of

F = TypeVar("F", bound=Callable[..., Any])
Duration = float | timedelta | str


@dataclass(frozen=True)
class StepOptions:
    atomic: str | None  # The alias of the database that it writes to.
    max_retries: int = 0
    retry_delay_seconds: float = 60
    retry_max_delay: float | None = None
    retry_jitter: bool | None = None
    retry_on: str | None = None


@overload
def step(function: F, /) -> F: ...
@overload
def step(
    *,
    name: str | None = None,
    atomic: bool | str = False,
    retry: int | None = None,
    retry_on: Any = None,
    retry_delay: Duration | None = None,
    retry_max_delay: Duration | None = None,
    retry_jitter: bool | None = None,
) -> Callable[[F], F]: ...
def step(function: Any = None, /, *, name: str | None = None, atomic: bool | str = False, **retrying: Any) -> Any:
    """In a run, the function's value or final error is stored, and a replay gets that instead of calling it again.

    With `atomic`, its writes to the scheduler's database commit together with that record, and so exactly once.
    Outside a run, and inside another step, it is a plain function. Raises InvalidScheduleError for a wrong option.
    """
    if function is None:
        return partial(step, name=name, atomic=atomic, **retrying)
    if not callable(function):
        raise values.refused("The function of a step", function, "a function. Give its name as name=")
    given = respelled(retrying, StepOptions.__dataclass_fields__.keys() - {"atomic"})
    alias = atomic if isinstance(atomic, str) else "default" if values.flag("atomic", atomic) else None
    options = StepOptions(
        alias, **{key: OPTIONS[key].check(value) for key, value in given.items() if value is not None}
    )
    known_as = values.label("name", getattr(function, "__qualname__", None) if name is None else name)
    if (is_awaited := is_async(function)) and alias:
        raise InvalidScheduleError(f"The step {known_as} is async, and Django has no async transactions. Make it sync.")
    signature, code = signature_of(function), getattr(inspect.unwrap(function), "__code__", function)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if active_step.get() or (replay := Replay.current()) is None:
            return function(*args, **kwargs)
        from django_chronis.workflows.step_calls import acall_step, call_step

        place = replay.reach("step", known_as, digest_of(signature.bind(*args, **kwargs).arguments), code)
        return (acall_step if is_awaited else call_step)(replay, place, options, partial(function, *args, **kwargs))

    return markcoroutinefunction(call) if is_awaited else call
