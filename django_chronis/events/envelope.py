"""A rule's events. Their keys are a contract with consumers."""

import json
from datetime import datetime
from typing import Any

from django_chronis.models import Run, Schedule
from django_chronis.timing import format_utc

MISSED = "scheduler.missed"
ALERT = "scheduler.alert"


def fire_event(rule: Schedule, run: Run, now: datetime) -> str:
    head = {"type": "scheduler.fire", "rule_id": rule.job_id, "run_id": run.id, "title": rule.name}
    return _text(rule, {**head, "scheduled_for": format_utc(run.scheduled_for), "fired_at": format_utc(now)})


def missed_event(rule: Schedule, run: Run, now: datetime) -> str:
    head = {"type": MISSED, "rule_id": rule.job_id, "title": rule.name}
    late = now.replace(microsecond=0) - run.scheduled_for.replace(microsecond=0)  # As the two printed times differ.
    times = {"scheduled_for": format_utc(run.scheduled_for), "detected_at": format_utc(now)}
    return _text(rule, {**head, **times, "missed_by_seconds": int(late.total_seconds())})


def _text(rule: Schedule, event: dict[str, Any]) -> str:
    """One line of ASCII, so that no locale or line splitter can damage it."""
    event["payload"] = json.loads(rule.payload_json or "{}")
    for label, value in ("namespace", rule.namespace), ("target", rule.target), ("owner", rule.owner):
        if value:
            event[label] = value
    return json.dumps(event)
