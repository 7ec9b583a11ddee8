"""The options of rules, jobs and tasks. Each is declared once, here, with its check, its default and its label.

The lists of names, the checks, the keys of a backend's OPTIONS, exports and the admin's forms all follow from this.
"""

import sys
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Flag, auto
from typing import Any

from django.utils.translation import gettext_lazy as _

from django_chronis import values
from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, class_path, shown
from django_chronis.timing import EXCLUSION_ARGS, TIMING_ARGS

NOW = "now"  # As the time of a one-shot: the moment at which it is stored, by the database's clock.
TASK_PRIORITY_OFFSET = 5  # Added to a task's priority, so that a default task ranks with a default job.
TASK_PRIORITIES = (TASK_PRIORITY_OFFSET - 100, TASK_PRIORITY_OFFSET + 100)


_MOST_CLASSES = 100


class For(Flag):
    RULES = auto()
    JOBS = auto()
    TASKS = auto()
    SCHEDULES = RULES | JOBS
    CALLS = JOBS | TASKS
    ALL = RULES | JOBS | TASKS


@dataclass(frozen=True)
class Option:
    """`name` is also its column. `default` is what None stands for, and `short` is how people mostly spell it."""

    name: str
    of: For
    label: Any = ""
    hint: Any = ""
    _: KW_ONLY
    default: Any = None
    short: str | None = None

    @property
    def spelling(self) -> str:
        return self.short or self.name

    def check(self, value: object) -> Any:
        """The value to store. Raises InvalidScheduleError."""
        return values.label(self.name, value)


class Identifier(Option):
    def check(self, value: object) -> str:
        return values.identifier(self.name, value)


class Switch(Option):
    def check(self, value: object) -> bool:
        return values.flag(self.name, value)


class Callback(Option):
    """A callable, or its registered name. Only a caller's registry can check it."""


class Bound(Option):
    """A time. It is read with the timing, whose zone it needs."""


@dataclass(frozen=True, kw_only=True)
class Count(Option):
    least: int = 0
    most: int = 2**31 - 1

    def check(self, value: object) -> int:
        return values.whole(self.name, value, self.least, self.most)


@dataclass(frozen=True, kw_only=True)
class Seconds(Option):
    positive: bool = False
    example: str = ""

    def check(self, value: object) -> float:
        return values.seconds(self.name, value, positive=self.positive)


@dataclass(frozen=True, kw_only=True)
class Choice(Option):
    choices: Mapping[str, Any] = field(default_factory=dict)  # Each with its label.

    def check(self, value: object) -> str:
        return values.choice(self.name, value, self.choices)


class Exceptions(Option):
    """Classes, or their dotted names. Only names are stored, and nothing is ever imported by one."""

    def check(self, value: object) -> str:
        given = value.replace(",", " ").split() if isinstance(value, str) else value
        classes = given if isinstance(given, list | tuple | set | frozenset) else [given]
        if not 0 < len(classes) <= _MOST_CLASSES:
            raise values.refused(self.name, value, f"1 to {_MOST_CLASSES} exception classes")
        return ", ".join(sorted({self._path(each) for each in classes}))

    def _path(self, given: object) -> str:
        found = given
        if isinstance(given, str):
            module, _dot, name = values.label(self.name, given).rpartition(".")
            if (loaded := sys.modules.get(module or "builtins")) is None:  # Only the worker may have it.
                return given
            found = getattr(loaded, name, None)
        if not (isinstance(found, type) and issubclass(found, BaseException)):
            raise values.refused(self.name, given, "an exception class, or its dotted name")
        return class_path(found)


FAILURE_OPTIONS = (
    Count("max_retries", For.CALLS, _("Retries"), default=0, short="retry"),
    Seconds(
        "retry_delay_seconds",
        For.CALLS,
        _("Retry delay"),
        _("It doubles with each attempt."),
        default=60.0,
        short="retry_delay",
    ),
    Seconds(
        "retry_max_delay",
        For.CALLS,
        _("Longest retry delay"),
        _("By default an hour, or the first delay if that is longer."),
        example="12h",
    ),
    Switch("retry_jitter", For.CALLS, _("Spread retries")),
    Exceptions("retry_on", For.CALLS, _("Retry only on"), _("Exception classes, such as OSError, shop.errors.Busy.")),
    Seconds("timeout_seconds", For.CALLS, _("Timeout"), short="timeout", positive=True, example="5m"),
    Seconds(
        "kill_after", For.CALLS, _("Kill after"), _("How long it may clean up after its timeout. By default 2 seconds.")
    ),
    Seconds(
        "slow_after",
        For.CALLS,
        _("Slow after"),
        _("A longer run is reported, but not stopped."),
        positive=True,
        example="45m",
    ),
    Choice(
        "on_lost",
        For.CALLS,
        _("If its worker is lost"),
        default="fail",
        choices={"retry": _("Run it again"), "fail": _("Count it as a failure")},
    ),
    Count("pause_after_failures", For.SCHEDULES, _("Pause after"), _("This many failed runs in a row."), least=1),
    Callback("on_success", For.ALL, _("On success")),
    Callback("on_failure", For.ALL, _("On failure")),
)
STARTING_OPTIONS = (
    Choice(
        "if_missed",
        For.JOBS,
        _("If missed"),
        _("Unless the site says otherwise, a one-shot runs once and any other job skips."),
        choices={"skip": _("Skip what is past the grace"), "run_once": _("Run once"), "run_all": _("Run all")},
    ),
    Seconds(
        "misfire_threshold_seconds",
        For.SCHEDULES,
        _("Grace"),
        _("How late a slot may be and still count as on time."),
        short="misfire_threshold",
    ),
    Choice(
        "overlap",
        For.JOBS,
        _("If still running"),
        default="skip",
        choices={"skip": _("Skip the slot"), "queue": _("Let one wait"), "allow": _("Run together")},
    ),
    Seconds(
        "expires",
        For.CALLS,
        _("Expires after"),
        _("A run that has not started this long after it was due never does."),
        positive=True,
        example="10m",
    ),
    # A task has these two from django.tasks, as `priority` and `queue_name`.
    Count("priority", For.SCHEDULES, _("Priority"), _("0 to 10. Higher goes first."), default=5, most=10),
    Identifier("queue", For.JOBS, _("Queue"), default="default"),
    Option("lock", For.CALLS, _("Lock"), _("Runs with the same lock never run together.")),
    Switch("isolate", For.CALLS, _("Run in a child process"), default=False),
)
BOUNDS = (
    Bound("start_at", For.SCHEDULES),
    Bound("end_at", For.SCHEDULES),
    Count("max_runs", For.SCHEDULES, least=1),
    Seconds("jitter", For.SCHEDULES, default=0.0),
)

OPTIONS = {each.name: each for each in (*FAILURE_OPTIONS, *STARTING_OPTIONS, *BOUNDS)}
TASK_OPTIONS = tuple(each for each in OPTIONS.values() if For.TASKS in each.of)
SITE_OPTIONS = ("if_missed", "misfire_threshold_seconds")  # Their defaults are the site's settings.
SPELLINGS = {**{each.short: each.name for each in OPTIONS.values() if each.short}, "title": "name", "func": "function"}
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
        fields[stored] = values.id_text(value) if stored in ("job_id", "owner") else value
    return fields
