"""Celery beat's periodic tasks: django-celery-beat's rows, and the entries in Celery's settings."""

import json
from datetime import datetime
from typing import Any

from django.conf import settings

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers import celery_crontab, celery_settings, kombu_json
from django_chronis.importers.celery_settings import app_zone
from django_chronis.importers.tables import NoTable, Row, database_with, read_table
from django_chronis.importers.translation import Ended, Translation
from django_chronis.timing import TICK, format_utc, parse_zone
from django_chronis.timing.interval import parse_step

_TASKS = "django_celery_beat_periodictask"
_PERIODS = ("days", "hours", "minutes", "seconds", "microseconds")

Timed = tuple[dict[str, Any], datetime | None]  # The timing's fields, and the next fire by Celery's rules.


def read() -> list[Row]:
    entries = celery_settings.entries()
    try:
        tasks = _read_tables()
    except NoTable as missing:
        if not entries:
            raise NoTable(f"CELERY_BEAT_SCHEDULE has no entries. {missing}") from None
        tasks = []
    # django-celery-beat copies each entry to a row of the same name, which also knows its last run.
    names = {task["name"] for task in tasks}
    return tasks + [entry for entry in entries if entry["name"] not in names]


def _read_tables() -> list[Row]:
    """Each task, with its schedule's row under "interval", "crontab" or "clocked"."""
    database = database_with(_TASKS)
    tasks = read_table(database, _TASKS)
    for kind in "interval", "crontab", "clocked":
        by_id = {row["id"]: row for row in read_table(database, f"django_celery_beat_{kind}schedule")}
        for task in tasks:
            task[kind] = by_id.get(task[f"{kind}_id"])
    return tasks


def name_of(task: Row) -> str:
    return str(task["name"] if task["name"].strip() else task.get("task", task["id"]))


def translate(task: Row, now: datetime) -> Translation:
    task, notes = celery_settings.as_task(task, now) if "entry" in task else (task, [])
    if task["one_off"] and task["total_run_count"]:
        raise Ended("It is a one-off task that has run.")
    timing, old_next = _timing(task, now)
    if task["expires"] and task["expires"] <= max(now, old_next or now):
        raise Ended(f"It has no fire to come before it expires, at {format_utc(task['expires'])}.")
    start = task["start_time"]
    fields = {
        "function": task["task"],
        "args": _json(task, "args", kombu_json.typed_value),
        "kwargs": _json(task, "kwargs", kombu_json.typed_value),
        "metadata": _metadata(task),
        "start_at": start if start and start > now else None,
        "end_at": task["expires"] and task["expires"] - TICK,  # Beat does not fire at that very instant.
        "expires": task.get("expire_seconds") or None,
        "max_runs": 1 if task["one_off"] and "when" not in timing else None,
        "if_missed": "run_once",  # As beat does when it comes back.
    }
    return Translation(fields | timing, old_next, paused=not task["enabled"], notes=tuple(notes))


def _timing(task: Row, now: datetime) -> Timed:
    if task["interval"]:
        return _interval(task, now)
    if task["crontab"]:
        return _crontab(task, now)
    if task["clocked"]:
        return _clocked(task, now)
    if task["solar_id"]:
        raise InvalidScheduleError("It follows the sun, and no schedule here does. Give it a crontab instead.")
    raise InvalidScheduleError("It has no schedule. Give it an interval, a crontab or a clocked time.")


def _interval(task: Row, now: datetime) -> Timed:
    every, period = task["interval"]["every"], task["interval"]["period"]
    if period not in _PERIODS:
        raise InvalidScheduleError(f"Its interval counts {shown(period)}. Use one of {', '.join(_PERIODS)}.")
    amounts = {"seconds": every / 1e6} if period == "microseconds" else {period: every}
    step, start, last = parse_step(amounts), task["start_time"], task["last_run_at"]
    due: datetime = start if start and not last else (last or task["date_changed"]) + step
    due = max(due, start or due)
    if not task["enabled"] and due <= now:
        due += ((now - due) // step + 1) * step
    return {**amounts, "timezone": app_zone(), "next_run_time": due}, due


def _crontab(task: Row, now: datetime) -> Timed:
    crontab, own_zone = task["crontab"], getattr(settings, "DJANGO_CELERY_BEAT_TZ_AWARE", True)
    zone = parse_zone((own_zone and crontab["timezone"]) or celery_settings.crontab_zone())
    since = (task["last_run_at"] or task["date_changed"]) if task["enabled"] else now
    if task["start_time"]:
        since = max(since, task["start_time"] - TICK)
    due = celery_crontab.next_fire(crontab, zone, since)
    # A fire that fell between stopping beat and importing is owed. Otherwise the new timing speaks for itself.
    owed = due if due and due <= now else None
    fields: dict[str, Any] = {**celery_crontab.on_fields(crontab), "timezone": zone.key, "next_run_time": owed}
    if (deadline := celery_settings.setting("beat_cron_starting_deadline")) is not None:
        fields |= {"if_missed": "skip", "misfire_threshold": deadline}
    return fields, due


def _clocked(task: Row, now: datetime) -> Timed:
    due: datetime = task["clocked"]["clocked_time"]
    due = max(due, task["start_time"] or due)
    # Beat disables a one-off task after its run, and wipes every other trace of that run.
    if not task["enabled"] and due <= now:
        raise Ended(f"It is disabled, and its time, {format_utc(due)}, is past.")
    return {"when": due, "timezone": app_zone()}, due


def _metadata(task: Row) -> dict[str, Any]:
    headers = _json(task, "headers") or {}
    if not isinstance(headers, dict):
        raise InvalidScheduleError(f"Its headers are {shown(headers)}. Make them a JSON object.")
    options = {name: task[name] for name in ("queue", "exchange", "routing_key", "priority")}
    options["expires"] = task["expires"].isoformat() if task["expires"] else task.get("expire_seconds") or None
    options["headers"] = headers | {"periodic_task_name": task["name"]}  # django-celery-results records it.
    celery = {name: value for name, value in options.items() if value not in (None, "")}
    return {"celery": celery} | ({"description": task["description"]} if task["description"] else {})


def _json(task: Row, column: str, object_hook: Any = None) -> Any:
    if not isinstance(task[column], str | None):  # From the settings.
        return task[column]
    try:
        return json.loads((task[column] or "").strip() or "null", object_hook=object_hook)
    except InvalidScheduleError:
        raise
    except (ValueError, RecursionError) as error:
        raise InvalidScheduleError(
            f"Its {column}, {shown(task[column])}, are not JSON ({error}). Mend them, with double quotes around text."
        ) from None
