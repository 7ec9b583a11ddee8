"""What a unit of work writes down for alerts. It reads nothing, so it can neither wait for a lock nor conflict."""

import json
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from django_chronis.db.storable import storable
from django_chronis.models import Run, Schedule
from django_chronis.models.alert import MOST_NAMED, Problem
from django_chronis.statuses import FAILURES, RunStatus
from django_chronis.timing import describe_duration, holidays_notice

_CAUSE_LENGTH = 300
_WITHHELD = "The cause is on its page, since it may quote its owner's data."


class Occurrence(NamedTuple):
    problem: Problem
    schedule: Schedule
    run: Run | None


def problem_of_ending(schedule: Schedule, run: Run) -> Problem | None:
    if run.status in FAILURES:
        return None if run.stop_requested else Problem.FAILED
    # An owner's consumer collects when it likes, so its rules are often late.
    if run.status == RunStatus.MISSED and not (schedule.is_rule and schedule.owner):
        return Problem.MISSED
    return None


def notices_of(occurrences: list[Occurrence], now: datetime) -> list[dict[str, Any]]:
    """The values of a Notice for each problem and subject."""
    groups: dict[tuple[Problem, str], list[Occurrence]] = defaultdict(list)
    for each in occurrences:
        if not each.schedule.is_alert:  # Or one that cannot be delivered would raise another, for ever.
            groups[each.problem, "" if each.problem is Problem.HOLIDAYS else _subject(each.schedule)].append(each)
    notices = []
    for (problem, subject), group in groups.items():
        first = group[0].schedule
        never_recovers = first.is_one_shot or problem is Problem.HOLIDAYS
        counted = group if never_recovers else group[:1]
        names = [named(each.schedule, each.run, _cause(*each)) for each in counted[:MOST_NAMED]]
        notices.append(
            {
                "problem": problem.value,
                "subject": subject,
                "schedule_id": None if never_recovers else first.id,
                "count": len(counted),
                "named_json": json.dumps(names),
                "at": now,
            }
        )
    return notices


def named(schedule: Schedule, run: Run | None, cause: str) -> dict[str, Any]:
    """Never its title, payload or arguments: they may be somebody's private reminder."""
    return {
        "pk": schedule.id,
        "job_id": schedule.job_id,
        "function": schedule.function,
        "run_id": run and run.id,
        "cause": storable(" ".join(cause[:_CAUSE_LENGTH].split())),
    }


def _subject(schedule: Schedule) -> str:
    return f"function:{schedule.function or ''}" if schedule.is_one_shot else f"schedule:{schedule.id}"


def _cause(problem: Problem, schedule: Schedule, run: Run | None) -> str:
    if problem is Problem.HOLIDAYS:
        return holidays_notice(schedule.stored_trigger()) or ""
    if problem is Problem.SLOW and schedule.slow_after:
        return f"It has run for longer than its slow_after of {describe_duration(schedule.slow_after)}."
    if problem is Problem.SLOW:
        return "It is still running, and its later slots are being skipped."
    if schedule.owner and problem is not Problem.MISSED:
        return _WITHHELD
    return str((run.error or run.reason if run else schedule.reason) or "")
