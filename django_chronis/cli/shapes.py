"""Rules and runs as the command prints them. The keys are a contract with scripts."""

import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django_chronis.cli.flags import interval_seconds
from django_chronis.errors import InvalidScheduleError
from django_chronis.infos import StepInfo
from django_chronis.models import Run, Schedule
from django_chronis.monitoring.queue_states import QueueState
from django_chronis.statuses import JobStatus
from django_chronis.storable import decoded
from django_chronis.timing import format_utc, given_exclusions, public_type, random_config, without_exclusions

_KINDS = {"date": "one-shot", "random_daytime": "random-daytime"}


def rule(schedule: Schedule) -> dict[str, Any]:
    kind, next_fire = public_type(schedule.trigger_type), schedule.next_fire()
    exclude, if_excluded = given_exclusions(decoded(schedule.trigger_args_json, {}))
    shape = {
        "id": schedule.job_id,
        "title": schedule.name,
        "schedule_kind": _KINDS.get(kind, kind),
        "next_fire_at": time(next_fire),
        "enabled": schedule.shown_status in (JobStatus.SCHEDULED, JobStatus.RUNNING),
        "interval_seconds": interval_seconds(schedule),
        "payload": decoded(schedule.payload_json, None),
        "namespace": schedule.namespace,
        "target": schedule.target,
        "created_at": time(schedule.created_at),
        "updated_at": time(schedule.updated_at),
        "random_config": _random_config(schedule, next_fire),
        "kind": schedule.kind,
        "status": schedule.shown_status,
        "reason": schedule.reason,
        "description": schedule.description(),
        "timezone": schedule.timezone,
        "owner": schedule.owner,
        "grace_seconds": float(schedule.misfire_threshold_seconds),
        "end_at": time(schedule.end_at),
        "max_runs": schedule.max_runs,
        "paused_until": time(schedule.paused_until),
        "snoozed_until": time(schedule.snoozed_until),
        "exclude": exclude,
        "if_excluded": if_excluded,
        "skips": [{"at": time(each.start), "until": time(each.end)} for each in schedule.skips],
    }
    if not schedule.is_rule:
        call = {"args": decoded(schedule.args_json, None), "kwargs": decoded(schedule.kwargs_json, None)}
        shape |= {"function": schedule.function, **call}
        if types := schedule.argument_types:
            shape["argument_types"] = types
    return shape


def log_entry(run: Run, job_id: str) -> dict[str, Any]:
    return {
        "id": run.id,
        "rule_id": job_id,
        "scheduled_for": time(run.scheduled_for),
        "fired_at": time(run.created_at if run.event_json else run.started_at or run.finished_at),
        "status": run.status,
        "event": decoded(run.event_json, None),
        "error": run.error,
        "reason": run.reason,
        "slots": run.slots,
        "attempt": run.attempt,
        "progress": run.progress and asdict(run.progress),
        "log": run.log,
    }


def step(info: StepInfo) -> dict[str, Any]:
    value = json.loads(json.dumps(info.value, default=str))
    return vars(info) | {"started_at": time(info.started_at), "finished_at": time(info.finished_at), "value": value}


def queue(state: QueueState) -> dict[str, Any]:
    return {
        "name": state.name,
        "waiting": state.waiting,
        "waiting_for": state.waiting_for,
        "running": state.running,
        "oldest": time(state.oldest),
        "paused": state.pause is not None,
        "why": state.pause.reason if state.pause else state.full,
    }


def time(moment: datetime | None) -> str | None:
    return None if moment is None else format_utc(moment)


def _random_config(schedule: Schedule, next_fire: datetime | None) -> dict[str, Any] | None:
    with suppress(InvalidScheduleError):
        return random_config(without_exclusions(schedule.stored_trigger()), next_fire)
    return None
