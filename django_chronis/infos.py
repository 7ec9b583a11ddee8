"""The read-only values that the Python API returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django_chronis.statuses import JobStatus, RunStatus


@dataclass(frozen=True)
class Skip:
    """The slots from `at` through `until` will not run. For one slot, both are its time."""

    at: datetime
    until: datetime


@dataclass(frozen=True, kw_only=True)
class JobInfo:
    """A job or rule as it stood when it was read. Times are UTC, except `next_run_time_local`."""

    job_id: str
    kind: str
    name: str
    status: JobStatus
    trigger_type: str
    trigger_args: dict[str, Any]
    description: str
    timezone: str
    next_run_time: datetime | None
    next_run_time_local: datetime | None
    last_run_time: datetime | None
    last_run_status: RunStatus | None
    retry_count: int
    metadata: dict[str, Any]
    owner: str | None
    function: str | None
    args: list[Any]
    kwargs: dict[str, Any]
    payload: dict[str, Any] | None
    namespace: str | None
    target: str | None
    paused_until: datetime | None
    reason: str | None
    created_at: datetime
    updated_at: datetime
    max_retries: int
    retry_delay_seconds: float
    timeout_seconds: float | None
    priority: int
    on_success: str | None
    on_failure: str | None
    if_missed: str
    misfire_threshold_seconds: float
    overlap: str
    pause_after_failures: int | None
    start_at: datetime | None
    end_at: datetime | None
    max_runs: int | None
    jitter: float
    queue: str
    isolate: bool
    lock: str | None = None
    slow_after: float | None = None
    on_lost: str = "fail"
    exclude: list[str] = field(default_factory=list)
    if_excluded: str = "skip"
    skips: list[Skip] = field(default_factory=list)
    snoozed_until: datetime | None = None
    retry_max_delay: float | None = None
    retry_jitter: bool | None = None
    retry_on: str | None = None
    kill_after: float | None = None
    expires: float | None = None


@dataclass(frozen=True)
class Progress:
    """What a job last gave to `run.progress`."""

    done: float
    total: float | None = None
    message: str = ""

    def __str__(self) -> str:
        count = f"{self.done:,.12g}" if self.total is None else f"{self.done:,.12g} of {self.total:,.12g}"
        return f"{count}: {self.message}" if self.message else count


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """The record of one slot, or of `slots` slots that did not run."""

    run_id: str
    job_id: str
    status: RunStatus
    scheduled_for: datetime
    started_at: datetime | None
    finished_at: datetime | None
    attempt: int
    slots: int
    reason: str | None
    error: str | None
    result: Any
    event: dict[str, Any] | None
    task_id: str | None
    progress: Progress | None = None


@dataclass(frozen=True, kw_only=True)
class StepInfo:
    """A step or a wait of a workflow. `kind` is "step", "sleep", "receive" or "gather"."""

    step_id: str
    kind: str
    name: str
    status: str  # "waiting", "succeeded", "failed" or "cancelled".
    started_at: datetime
    finished_at: datetime | None
    tries: int
    value: Any
    error: str | None  # That of its latest failed try.
    waits_for: str | None
    children: int | None
    children_ended: int | None
    children_failed: int | None


@dataclass(frozen=True)
class Explanation:
    """Why a schedule did or did not run: a `code` for programs and a `message` for people."""

    code: str
    message: str
    run: RunInfo | None = None

    def __str__(self) -> str:
        return self.message
