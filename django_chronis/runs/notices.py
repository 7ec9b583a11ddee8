"""What a unit of work writes down for alerts. It reads nothing, so it can neither wait for a lock nor conflict."""

import json
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from django_chronis.models import Run, Schedule
from django_chronis.models.alert import MOST_NAMED, Problem
from django_chronis.models.call import Definition
from django_chronis.statuses import FAILURES, RunStatus
from django_chronis.storable import storable
from django_chronis.timing import describe_duration, holidays_notice

_CAUSE_LENGTH = 300
_WITHHELD = "The cause is on its page, since it may quote its owner's data."


class Occurrence(NamedTuple):
    problem: Problem
    definition: Definition
    run: Run | None


def problem_of_ending(definition: Definition, run: Run) -> Problem | None:
    if run.status in FAILURES:
        return None if run.stop_requested else Problem.FAILED
    # An owner's consumer collects when it likes, so its rules are often late.
    if run.status == RunStatus.MISSED and not (definition.is_rule and definition.owner):
        return Problem.MISSED
    return None


def notices_of(occurrences: list[Occurrence], now: datetime) -> list[dict[str, Any]]:
    """The values of a Notice for each problem and subject."""
    groups: dict[tuple[Problem, str], list[Occurrence]] = defaultdict(list)
    for each in occurrences:
        if not each.definition.is_alert:  # Or one that cannot be delivered would raise another, for ever.
            groups[each.problem, "" if each.problem is Problem.HOLIDAYS else _subject(each.definition)].append(each)
    notices = []
    for (problem, subject), group in groups.items():
        first = group[0].definition
        never_recovers = first.is_one_shot or problem is Problem.HOLIDAYS
        counted = group if never_recovers else group[:1]
        names = [named(each.definition, each.run, _cause(*each)) for each in counted[:MOST_NAMED]]
        notices.append(
            {
                "problem": problem.value,
                "subject": subject,
                "schedule_id": None if never_recovers else _key(first),
                "count": len(counted),
                "named_json": json.dumps(names),
                "at": now,
            }
        )
    return notices


def named(definition: Definition, run: Run | None, cause: str) -> dict[str, Any]:
    """Never its title, payload or arguments: they may be somebody's private reminder."""
    return {
        "pk": _key(definition),
        "job_id": definition.job_id,
        "function": definition.function,
        "run_id": run and run.id,
        "cause": storable(" ".join(cause[:_CAUSE_LENGTH].split())),
    }


def _key(definition: Definition) -> int | str:
    """Of its page in the admin."""
    return definition.id if isinstance(definition, Schedule) else definition.job_id


def _subject(definition: Definition) -> str:
    return f"function:{definition.function or ''}" if definition.is_one_shot else f"schedule:{_key(definition)}"


def _cause(problem: Problem, definition: Definition, run: Run | None) -> str:
    if problem is Problem.HOLIDAYS and isinstance(definition, Schedule):
        return holidays_notice(definition.stored_trigger()) or ""
    if problem is Problem.SLOW and definition.slow_after:
        return f"It has run for longer than its slow_after of {describe_duration(definition.slow_after)}."
    if problem is Problem.SLOW:
        return "It is still running, and its later slots are being skipped."
    if definition.owner and problem is not Problem.MISSED:
        return _WITHHELD
    return str((run.error or run.reason if run else getattr(definition, "reason", None)) or "")
