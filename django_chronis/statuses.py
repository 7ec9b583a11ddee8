"""The states of schedules and runs."""

from enum import StrEnum


class Kind(StrEnum):
    JOB = "job"
    RULE = "rule"


class JobStatus(StrEnum):
    SCHEDULED = "scheduled"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    FAILED = "failed"
    MISSED = "missed"
    CANCELLED = "cancelled"
    BROKEN = "broken"


class RunStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    LOST = "lost"
    EMITTED = "emitted"
    HANDED_OFF = "handed_off"
    MISSED = "missed"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"


class Origin(StrEnum):
    """Why a run exists."""

    SLOT = "slot"
    CATCH_UP = "catch_up"  # A slot that passed with no worker up, under run_all.
    MANUAL = "manual"
    BACKFILL = "backfill"  # A past slot that somebody asked for.


class Cause(StrEnum):
    """Why a run waited or did not run, for the code to act on. Its `reason` says the same to people."""

    LATE = "late"
    OVERLAP = "overlap"
    BACKFILL = "backfill"
    PAUSE = "pause"
    SNOOZE = "snooze"
    SKIP = "skip"
    GATE = "gate"
    STOP = "stop"
    CANCEL = "cancel"
    LIMIT = "limit"
    LOCK_ADAPTER = "lock_adapter"
    PUT_OFF = "put_off"
    EXPIRY = "expiry"
    UNIQUE = "unique"
    RUN_AGAIN = "run_again"  # It failed, and another run was made for its slot.
    WAIT = "wait"  # Its workflow sleeps, or waits for a message, for children or for a step's next try.
    TURN = "turn"  # It is a child that waits under the `limit` of its gather.


ACTIVE = (JobStatus.SCHEDULED, JobStatus.RUNNING)
ENDED = (JobStatus.COMPLETED, JobStatus.FAILED, JobStatus.MISSED, JobStatus.CANCELLED)
UNFINISHED = (RunStatus.PENDING, RunStatus.RUNNING)
SUCCESSES = (RunStatus.SUCCEEDED, RunStatus.EMITTED, RunStatus.HANDED_OFF)
FAILURES = (RunStatus.FAILED, RunStatus.TIMED_OUT, RunStatus.LOST)
