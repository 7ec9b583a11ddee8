"""What the Python API's arguments may be, for type checkers. The operations check the same again when they run."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, Literal, Never, Protocol, TypedDict
from uuid import UUID

from django_chronis.statuses import JobStatus, RunStatus

Id = str | int | UUID
Moment = datetime | str
Duration = float | timedelta | str
Field = int | str | Sequence[int | str] | None
TimesOfDay = str | time | Sequence[str | time] | None
Exceptions = type[BaseException] | str | Collection[type[BaseException] | str]
Callback = Callable[..., object] | str

_JobStatus = (
    JobStatus | Literal["scheduled", "running", "paused", "completed", "failed", "missed", "cancelled", "broken"]
)
_RunStatus = (
    RunStatus
    | Literal["pending", "running", "succeeded", "failed", "timed_out", "lost"]
    | Literal["emitted", "handed_off", "missed", "skipped", "cancelled"]
)
_Kind = Literal["job", "rule"]
RunStatuses = _RunStatus | Collection[_RunStatus]


class _CeleryTask(Protocol):
    @property
    def apply_async(self) -> object: ...


class _DjangoTask(Protocol):
    @property
    def enqueue(self) -> object: ...


NameOrTask = str | _CeleryTask | _DjangoTask
Function = Callable[..., object] | NameOrTask


class _Changeable(TypedDict, total=False):
    name: str | None
    title: str | None
    timezone: str | tzinfo | None
    metadata: dict[str, Any] | None
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    exclude: str | date | Collection[str | date] | None
    if_excluded: Literal["skip", "before", "after"] | None
    jitter: Duration | None
    priority: int | None
    misfire_threshold: Duration | None
    misfire_threshold_seconds: Duration | None
    pause_after_failures: int | None
    on_success: Callback | None
    on_failure: Callback | None
    retry: int | None
    max_retries: int | None
    retry_delay: Duration | None
    retry_delay_seconds: Duration | None
    timeout: Duration | None
    timeout_seconds: Duration | None
    retry_max_delay: Duration | None
    retry_jitter: bool | None
    retry_on: Exceptions | None
    kill_after: Duration | None
    expires: Duration | None
    slow_after: Duration | None
    isolate: bool | None
    on_lost: Literal["retry", "fail"] | None
    if_missed: Literal["skip", "run_once", "run_all"] | None
    overlap: Literal["skip", "queue", "allow"] | None
    queue: str | None
    lock: str | None


class Options(_Changeable, total=False):
    """The options of `config`."""

    job_id: Id | None
    owner: Id | None
    replace: bool | None


class _Arguments(TypedDict, total=False):
    args: list[Any] | tuple[Any, ...] | None
    kwargs: dict[str, Any] | None


class _Every(TypedDict, total=False):
    seconds: float | timedelta | None
    minutes: float | None
    hours: float | None
    days: float | None
    weeks: float | None
    months: int | None
    years: int | None
    on: Field
    at: TimesOfDay
    business_day: int | Sequence[int] | None
    workdays: Field


class _On(TypedDict, total=False):
    minute: Field
    hour: Field
    day: Field
    day_of_week: Field
    month: Field
    cron: str | None


class DateJob(Options, _Arguments, total=False):
    pass


class IntervalJob(DateJob, _Every, total=False):
    pass


class CronJob(DateJob, _On, total=False):
    pass


class Changes(_Changeable, _Arguments, _Every, _On, total=False):
    """What `update_job` can change."""

    func: Function
    function: Function
    payload: dict[str, Any] | None
    namespace: str | None
    target: str | None
    rrule: str | None
    window: str | None
    count: int | str | Sequence[int] | None
    when: Moment | timedelta | None
    run_date: Moment | timedelta | None
    next_run_time: Moment | timedelta | None
    trigger_type: str | None
    trigger_args: Mapping[str, Any] | None


class Filters(TypedDict, total=False):
    """The filters of `query_jobs`."""

    job_id: Id | Iterable[Id]
    status: _JobStatus | Collection[_JobStatus]
    kind: _Kind | Collection[_Kind]
    owner: Id | None
    namespace: str | None
    target: str | None
    function: str | None
    next_run_time_lte: Moment
    metadata: dict[str, Any]


Unchecked = Mapping[str, Never]
"""A variable of the type `dict[str, Any]` fits this, but a literal with a wrong key or value does not."""
