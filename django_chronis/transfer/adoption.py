"""Copying the rules and the log that the older agent-scheduler program left in a SQLite file.

Its tables, `rules` and `runs`, are only read.
"""

import json
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any

from django_chronis.conf import Settings
from django_chronis.db.store import Store
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.models import Run, Schedule, Tally
from django_chronis.registry.functions import Registry
from django_chronis.runs.caller import Caller
from django_chronis.runs.totals import totals_of
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.bulk_creation import store_all
from django_chronis.schedules.definition import build
from django_chronis.statuses import UNFINISHED, JobStatus, RunStatus
from django_chronis.storable import LABEL_LENGTH, TITLE_LENGTH, storable
from django_chronis.timing import RandomDaytime, parse_time, parse_zone

Row = dict[str, Any]

_BATCH = 1000
_OUTCOMES = frozenset(RunStatus) - set(UNFINISHED)
_DAMAGE = (ValueError, TypeError, LookupError, RecursionError)


def adopt(store: Store) -> None:
    """Call it inside a transaction. A rule that cannot be read is kept as broken, and stops no other."""
    caller = Caller(store, Settings(), Registry(site=False), name="adoption", warn=lambda message: None)
    caller.transact(partial(_adopt, caller))


def _adopt(caller: Caller, unit: UnitOfWork) -> None:
    store = caller.store
    logs: dict[str, list[Row]] = defaultdict(list)
    for run in _rows(store, "runs ORDER BY fired_at, rowid"):
        logs[run["rule_id"]].append(run)
    taken = set(store.schedules.values_list("job_id", flat=True))
    rules = [rule for rule in _rows(store, "rules ORDER BY created_at, rowid") if rule["id"] not in taken]
    for start in range(0, len(rules), _BATCH):
        batch = rules[start : start + _BATCH]
        schedules = [_schedule(caller, unit, rule, logs[rule["id"]]) for rule in batch]
        store_all(caller, unit, schedules, "adopt")
        for rule, schedule in zip(batch, schedules, strict=True):
            runs = [_run(unit, schedule, number, run) for number, run in enumerate(logs[rule["id"]], 1)]
            unit.rows.insert(runs)
            for total in totals_of(runs):
                unit.add(Tally, **total)


def _rows(store: Store, source: str) -> list[Row]:
    with store.connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {source}")
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _schedule(caller: Caller, unit: UnitOfWork, rule: Row, log: list[Row]) -> Schedule:
    title = storable(str(rule["title"]))[:TITLE_LENGTH]
    fields = {"job_id": rule["id"], "name": title if title.strip() else None}
    try:
        schedule = _readable(caller, unit.now, rule, fields)
    except _DAMAGE as error:
        schedule = _broken(caller, unit.now, rule, fields, error)
    schedule.created_at = _moment(rule["created_at"], unit.now)
    schedule.updated_at = schedule.armed_at = _moment(rule["updated_at"], unit.now)
    schedule.last_sequence = len(log)
    schedule.slots_run = sum(run["status"] == RunStatus.EMITTED for run in log)
    if log:
        schedule.last_run_at, schedule.last_run_status = _moment(log[-1]["fired_at"], unit.now), _outcome(log[-1])
    if not rule["enabled"]:
        # The older program has one flag for a one-shot that is over and for a rule that was cancelled.
        if not (schedule.is_one_shot and log and log[-1]["scheduled_for"] == rule["next_fire_at"]):
            schedule.status, schedule.reason = JobStatus.CANCELLED.value, "Cancelled in the older agent-scheduler."
        schedule.next_slot, schedule.ended_at = None, schedule.updated_at
    transitions.derive_state(unit, schedule)
    return schedule


def _readable(caller: Caller, now: datetime, rule: Row, fields: Row) -> Schedule:
    kind, slot = rule["schedule_kind"], rule["next_fire_at"]
    fields = fields | {name: rule.get(name) for name in ("namespace", "target")}
    fields |= {"payload": json.loads(rule["payload_json"]), "timezone": "UTC", "next_run_time": slot}
    if kind == "one-shot":
        return build(caller, fields | {"when": slot}, now)
    if kind == "interval":
        return build(caller, fields | {"seconds": rule["interval_seconds"]}, now)
    if kind != "random-daytime":
        raise ValueError(f"Unknown kind of rule {shown(kind)}.")
    config = json.loads(rule["random_config_json"])
    count = [config.get(bound) or config["count_per_day"] for bound in ("count_min", "count_max")]
    window = f"{config['window_start']}-{config['window_end']}"
    schedule = build(caller, fields | {"window": window, "count": count, "timezone": config["timezone"]}, now)
    trigger = schedule.stored_trigger()
    assert isinstance(trigger, RandomDaytime)
    with suppress(*_DAMAGE):  # With no usable plan it still fires at its next slot, and draws from then on.
        times = [parse_time(text, trigger.zone) for text in config["fire_times"]]
        schedule.trigger_spec = json.dumps(trigger.with_plan(date.fromisoformat(config["period_date"]), times).spec())
    return schedule


def _broken(caller: Caller, now: datetime, rule: Row, fields: Row, error: Exception) -> Schedule:
    """Keeps what it can, but no timing, so that only an update which gives one can set it going."""
    schedule = build(caller, {"when": now, "timezone": "UTC"}, now)
    schedule.job_id = storable(str(rule["id"]))[:LABEL_LENGTH]
    schedule.name, schedule.payload_json = fields["name"] or schedule.job_id, storable(str(rule["payload_json"]))
    for name in "namespace", "target":
        setattr(schedule, name, storable(str(rule.get(name) or ""))[:LABEL_LENGTH] or None)
    schedule.trigger_spec = schedule.trigger_args_json = "{}"
    schedule.status, schedule.next_slot = JobStatus.BROKEN.value, None
    schedule.reason = storable(f"The older store's rule cannot be read, so update it with a timing: {error}")
    return schedule


def _run(unit: UnitOfWork, schedule: Schedule, sequence: int, run: Row) -> Run:
    fired_at = _moment(run["fired_at"], unit.now)
    return Run(
        id=run["id"],
        schedule_id=schedule.id,
        sequence=sequence,
        status=_outcome(run),
        scheduled_for=_moment(run["scheduled_for"], fired_at),
        created_at=fired_at,
        started_at=fired_at,
        finished_at=fired_at,
        attempt=1,
        event_json=run["event_json"],
        error=run.get("error"),
    )


def _outcome(run: Row) -> str:
    return str(run["status"]) if run["status"] in _OUTCOMES else RunStatus.FAILED.value


def _moment(text: object, otherwise: datetime) -> datetime:
    try:
        return parse_time(text, parse_zone("UTC"))
    except InvalidScheduleError:
        return otherwise
