"""A run that stands alone has no schedule. Its own row says what to do: a task's call, or an alert's delivery."""

import json
import math
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django_chronis.errors import shown
from django_chronis.infos import JobInfo
from django_chronis.models.instances import new_row
from django_chronis.models.lanes import Lane, lane_of, parse_lane
from django_chronis.models.run import Run
from django_chronis.models.schedule import Schedule
from django_chronis.statuses import FAILURES, Cause, JobStatus, Kind, RunStatus
from django_chronis.storable import decoded
from django_chronis.timing import OneShot, parse_zone


class Call(NamedTuple):
    """What a run with no schedule is to do, and on which terms. The fields are named as those of a Schedule are.

    A row holds only the options that differ from these defaults, so a default must never change.
    """

    job_id: str
    owner: str | None
    args_json: str
    kwargs_json: str
    metadata_json: str

    function: str | None
    target: str | None
    queue: str
    priority: int

    task_backend: str | None = "default"
    max_retries: int = 0
    retry_delay_seconds: float = 60.0
    timeout_seconds: float | None = None
    slow_after: float | None = None
    isolate: bool = False
    on_lost: str = "retry"
    lock: str | None = None
    on_success: str | None = None
    on_failure: str | None = None
    retry_max_delay: float | None = None
    retry_jitter: bool | None = None
    retry_on: str | None = None
    kill_after: float | None = None
    expires: float | None = None

    @property
    def namespace(self) -> None:
        return None

    @property
    def argument_types_json(self) -> None:
        return None

    @property
    def is_cancelled(self) -> bool:
        return False

    @property
    def is_one_shot(self) -> bool:
        return True

    @property
    def is_rule(self) -> bool:
        return self.function is None

    @property
    def is_alert(self) -> bool:
        return self.function is None

    @property
    def is_enqueued(self) -> bool:
        return self.function is not None


Definition = Schedule | Call
"""What a run does, and on which terms."""

CALL_OPTIONS: dict[str, Any] = Call._field_defaults
_NO_LANE = Lane(5, "default", "")
_STATUSES: dict[str, JobStatus] = {
    RunStatus.PENDING: JobStatus.SCHEDULED,
    RunStatus.RUNNING: JobStatus.RUNNING,
    RunStatus.CANCELLED: JobStatus.CANCELLED,
    RunStatus.MISSED: JobStatus.MISSED,
    **dict.fromkeys(FAILURES, JobStatus.FAILED),
}


def options_json(job: Definition) -> str | None:
    """The column for a task that has the options of this checked job."""
    own = {name: value for name, default in CALL_OPTIONS.items() if (value := getattr(job, name)) != default}
    return json.dumps(own, separators=(",", ":")) if own else None


def call_of(run: Run) -> Call:
    """Options that are damaged are left at their defaults, so that the run can be shown. See `damage_in`."""
    row = vars(run)  # A list does not read the arguments, and must not have them read one by one.
    own = (
        run.id,
        run.owner,
        row.get("args_json") or "[]",
        row.get("kwargs_json") or "{}",
        row.get("metadata_json") or "{}",
    )
    return tuple.__new__(Call, own + _shared(run.lane, run.options_json))


def definition_of(run: Run) -> Definition:
    """It reads the schedule, unless `select_related` has."""
    return run.schedule or call_of(run)


def job_info(definition: Definition, run: Run) -> JobInfo:
    return (definition if isinstance(definition, Schedule) else as_schedule(run)).info()


def job_of(run: Run) -> Schedule:
    """`definition_of`, to be shown."""
    return run.schedule or as_schedule(run)


@lru_cache(maxsize=4096)
def _shared(lane_text: str | None, options: str | None) -> tuple[Any, ...]:
    lane = parse_lane(lane_text or "") or _NO_LANE
    work = (lane.work, None) if lane.queue else (None, lane.work)
    given = json.loads(options) if options and not damage_in(options) else {}
    return (*work, lane.queue or "default", lane.priority, *(CALL_OPTIONS | given).values())


@lru_cache(maxsize=4096)
def damage_in(options: str) -> str | None:
    try:
        for name, value in json.loads(options).items():
            is_number = isinstance(value, int | float)
            if not isinstance(value, Call.__annotations__[name]) or (is_number and not 0 <= value < math.inf):
                return f"Its {name} is {shown(value)}."
    except (AttributeError, KeyError, ValueError):
        return f"Its options are {shown(options)}."
    return None


def as_schedule(run: Run) -> Schedule:
    """The one-shot that it would be, for all that shows or changes schedules. It has no key until it is stored."""
    call, status = call_of(run), _STATUSES.get(run.status, JobStatus.COMPLETED)
    is_to_come = run.is_pending and not run.has_begun
    job = new_row(
        Schedule,
        run._state.db or "",
        **call._asdict(),
        **_timing(run.scheduled_for),
        kind=(Kind.RULE if call.is_alert else Kind.JOB).value,
        name=call.function or f"Alert: {decoded(run.event_json, {}).get('title')}",
        enqueued=call.is_enqueued,
        if_missed="run_once",
        status=status.value,
        reason=run.reason if status is JobStatus.CANCELLED else None,
        cause=run.cause if run.cause == Cause.STOP and status is JobStatus.CANCELLED else None,
        next_slot=run.due_at if is_to_come else None,
        ended_at=run.finished_at,
        last_sequence=1,
        open_from=1,
        open_runs=int(run.finished_at is None),
        active_runs=int(run.is_running),
        slots_run=int(not is_to_come),
        failures=int(run.status in FAILURES),
        retry_count=0 if status is JobStatus.COMPLETED else max(run.attempt - (not run.is_pending), 0),
        last_run_at=run.started_at,
        last_run_status=run.finished_at and run.status,
        armed_at=run.created_at,
        created_at=run.created_at,
        updated_at=run.created_at,
    )
    job.lane, job.only_run = lane_of(job), run
    if call.is_alert:
        job.payload_json, job.task_backend = run.event_json, None
    return job


def _timing(when: datetime) -> dict[str, str]:
    return {
        "timezone": "UTC",
        "trigger_type": OneShot.type,
        "trigger_args_json": json.dumps({"when": when.isoformat()}),
        "trigger_spec": json.dumps(OneShot(when, parse_zone("UTC")).spec()),
    }
