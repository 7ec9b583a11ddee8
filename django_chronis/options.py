"""The names under which a schedule's fields are given, by every caller."""

from collections.abc import Collection, Mapping
from typing import Any

from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing import EXCLUSION_ARGS, TIMING_ARGS
from django_chronis.values import SPELLINGS, id_text

NOW = "now"  # As the time of a one-shot: the moment at which it is stored, by the database's clock.
TASK_PRIORITY_OFFSET = 5  # Added to a task's priority, so that a default task ranks with a default job.
TASK_PRIORITIES = (TASK_PRIORITY_OFFSET - 100, TASK_PRIORITY_OFFSET + 100)
OPTIONS = (
    "max_retries",
    "retry_delay_seconds",
    "timeout_seconds",
    "priority",
    "on_success",
    "on_failure",
    "if_missed",
    "misfire_threshold_seconds",
    "overlap",
    "pause_after_failures",
    "start_at",
    "end_at",
    "max_runs",
    "jitter",
    "queue",
    "isolate",
    "lock",
    "slow_after",
    "on_lost",
)
CONFIG = frozenset({*OPTIONS, *EXCLUSION_ARGS, "job_id", "name", "timezone", "metadata", "owner", "replace"})
TIMING = TIMING_ARGS | {"trigger_type", "trigger_args", "next_run_time"}
FIELDS = CONFIG | TIMING | {"function", "args", "kwargs", "payload", "namespace", "target", "key"}


def respelled(given: Mapping[str, Any], known: Collection[str] = FIELDS) -> dict[str, Any]:
    """The fields under their stored names. Raises InvalidScheduleError for an unknown or doubled one."""
    fields = {}
    for name, value in given.items():
        stored = SPELLINGS.get(name, name)
        if stored not in known:
            spelled = [*known, *(short for short, long in SPELLINGS.items() if long in known)]
            raise InvalidScheduleError(f"Unknown option {shown(name)}. {suggestion(name, spelled)}")
        if stored in fields:
            raise InvalidScheduleError(f"{name} repeats {stored}, under another spelling. Give one of them.")
        fields[stored] = id_text(value) if stored in ("job_id", "owner") else value
    return fields
