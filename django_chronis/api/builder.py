"""The fluent way to say when, and with which options."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Unpack, overload

from django_chronis.api.gateway import Gateway
from django_chronis.api.sync import twin
from django_chronis.api.types import Field, Function, NameOrTask, Options, TimesOfDay
from django_chronis.errors import InvalidScheduleError
from django_chronis.infos import JobInfo
from django_chronis.options import CONFIG, NOW, respelled
from django_chronis.registry.functions import Declaration
from django_chronis.timing import every_type

F = TypeVar("F")
P = ParamSpec("P")


@dataclass(frozen=True, slots=True)
class PreparedJob:
    """A job that is neither checked nor stored yet: an item for `create_many`."""

    fields: Mapping[str, Any]


class Fluent(ABC):
    """The steps of a builder, which may come in any order. Each returns a new builder."""

    @abstractmethod
    def _with(self, fields: Mapping[str, Any]) -> "Builder": ...

    def _timed(self, kind: str, **args: object) -> "Builder":
        given = {name: value for name, value in args.items() if value is not None}
        return self._with({"trigger_type": kind, "trigger_args": given})

    def every(
        self,
        seconds: float | timedelta | None = None,
        minutes: float | None = None,
        hours: float | None = None,
        days: float | None = None,
        weeks: float | None = None,
        *,
        months: int | None = None,
        years: int | None = None,
        on: Field = None,
        at: TimesOfDay = None,
        business_day: int | Sequence[int] | None = None,
        workdays: Field = None,
    ) -> "Builder":
        """At a fixed interval of elapsed time, first one interval from now. The first argument may be a timedelta.

        With `at`, `on`, `business_day`, `months` or `years` it follows the calendar and the wall clock instead,
        counting from the first fitting day on or after `start_at`. `workdays`, such as "sun-thu", are the
        weekdays that `business_day` counts.
        """
        lengths = {"seconds": seconds, "minutes": minutes, "hours": hours, "days": days, "weeks": weeks}
        args = {**lengths, "months": months, "years": years, "on": on, "at": at}
        args |= {"business_day": business_day, "workdays": workdays}
        return self._timed(every_type(args), **args)

    def on(
        self,
        minute: Field = None,
        hour: Field = None,
        day: Field = None,
        day_of_week: Field = None,
        month: Field = None,
    ) -> "Builder":
        """When the wall clock matches every field. Finer fields default to their lowest; weekday 0 is Monday."""
        return self._timed("cron", minute=minute, hour=hour, day=day, day_of_week=day_of_week, month=month)

    def cron(self, expression: str) -> "Builder":
        """By a five-field crontab expression, read as Unix does."""
        return self._timed("cron", cron=expression)

    def rrule(self, text: str) -> "Builder":
        """By an RFC 5545 recurrence rule: a bare one, or the lines that a calendar app exports."""
        return self._timed("rrule", rrule=text)

    def once(self, when: datetime | timedelta | str = NOW) -> "Builder":
        """One time, by default now. A timedelta counts from when the schedule is stored.

        A string with no offset is in the schedule's zone; a naive datetime is local.
        """
        return self._timed("date", when=when)

    def random_daytime(self, window: str, count: int | str | Sequence[int] = 1) -> "Builder":
        """At `count` random times a day, or a number of them in that range, inside a window like "09:00-22:30"."""
        return self._timed("random_daytime", window=window, count=count)

    def config(self, **options: Unpack[Options]) -> "Builder":
        """Set options. Raises InvalidScheduleError for an unknown one; values are checked when it is stored."""
        return self._with(respelled(options, CONFIG))


class Builder(Fluent):
    """An immutable description of a schedule. End it with `run`, `emit` or `preview`, or decorate with it."""

    def __init__(self, gateway: Gateway, fields: Mapping[str, Any]) -> None:
        self._gateway, self._fields = gateway, fields

    def _with(self, fields: Mapping[str, Any]) -> "Builder":
        if "trigger_type" in fields and "trigger_type" in self._fields:
            raise InvalidScheduleError(
                f"This builder has a timing already ({self._fields['trigger_args']}), and a schedule has only one. "
                "Make two schedules, or use config(start_at=...) to say when it begins."
            )
        return Builder(self._gateway, {**self._fields, **fields})

    @overload
    def run(self, func: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> JobInfo: ...
    @overload
    def run(self, func: NameOrTask, /, *args: Any, **kwargs: Any) -> JobInfo: ...
    def run(self, func: Function, /, *args: Any, **kwargs: Any) -> JobInfo:
        """Store a job that calls `func`, given as a function or its registered name.

        The arguments are JSON, and may hold UUIDs, Decimals, dates, times, datetimes and timedeltas.
        Raises InvalidScheduleError, FunctionNotRegisteredError or JobAlreadyExistsError.
        """
        return self._gateway.create({**self._fields, "function": func, "args": args, "kwargs": kwargs})

    @overload
    def prepare(self, func: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> PreparedJob: ...
    @overload
    def prepare(self, func: NameOrTask, /, *args: Any, **kwargs: Any) -> PreparedJob: ...
    def prepare(self, func: Function, /, *args: Any, **kwargs: Any) -> PreparedJob:
        """What `run` would store, as an item for the scheduler's `create_many`."""
        return PreparedJob({**self._fields, "function": func, "args": args, "kwargs": kwargs})

    def emit(
        self,
        payload: dict[str, Any] | None = None,
        *,
        title: str | None = None,
        namespace: str | None = None,
        target: str | None = None,
    ) -> JobInfo:
        """Store a rule that emits `payload` in an event. Raises InvalidScheduleError or JobAlreadyExistsError."""
        name = self._fields.get("name") if title is None else title
        labels = {"name": name, "namespace": namespace, "target": target}
        return self._gateway.create({**self._fields, "payload": payload, **labels})

    def preview(self, count: int = 5, after: datetime | str | None = None) -> list[datetime]:
        """The first slots strictly after `after` (by default now), in the schedule's zone. Stores nothing."""
        return self._gateway.preview(self._fields, count, after)

    def __call__(self, function: F) -> F:
        """Declare a job. Its id is the function's name unless `job_id` is set; a worker stores it on starting."""
        registry = self._gateway.registry
        name = registry.declared_name(function, self._fields.get("job_id"))
        fields = {**self._fields, "job_id": self._fields.get("job_id") or name, "function": name}
        for option in "on_success", "on_failure":
            if callable(fields.get(option)):
                fields[option] = registry.callback_name(fields[option], register=True)
        caller = sys._getframe(1)
        declaration = Declaration(fields, f"{caller.f_globals.get('__name__')}, line {caller.f_lineno}")
        earlier = registry.declarations.get(fields["job_id"])
        if earlier is not None and earlier.fields != fields:
            raise InvalidScheduleError(
                f"The job {fields['job_id']!r} is declared in {earlier.source} and again in {declaration.source}. "
                "Give one of them its own config(job_id=...)."
            )
        registry.declarations[fields["job_id"]] = declaration
        return function

    if TYPE_CHECKING:  # `twin` cannot pass overloads on.

        @overload
        async def arun(self, func: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> JobInfo: ...
        @overload
        async def arun(self, func: NameOrTask, /, *args: Any, **kwargs: Any) -> JobInfo: ...
        async def arun(self, func: Function, /, *args: Any, **kwargs: Any) -> JobInfo:
            raise NotImplementedError

    else:
        arun = twin(run)
    aemit = twin(emit)
    apreview = twin(preview)
