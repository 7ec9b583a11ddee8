"""django-q2's schedules."""

import ast
from datetime import datetime
from typing import Any

from django.conf import settings

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.django_q_timing import timing
from django_chronis.importers.tables import Row, database_with, read_table
from django_chronis.importers.translation import Ended, Translation
from django_chronis.timing import parse_zone

_SCHEDULES = "django_q_schedule"
# Keywords that django-q2 takes for itself, and the function never sees.
_OPTIONS = (
    *("ack_failure", "broker", "cached", "chain", "cluster", "group", "hook"),
    *("iter_cached", "iter_count", "save", "sync", "task_name", "timeout"),
)
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


def read() -> list[Row]:
    return read_table(database_with(_SCHEDULES), _SCHEDULES)


def name_of(row: Row) -> str:
    return str(row["name"] if (row["name"] or "").strip() else row["func"])


def translate(row: Row, now: datetime) -> Translation:
    once, next_run, repeats = row["schedule_type"] == "O", row["next_run"], row["repeats"]
    if next_run is None:
        raise InvalidScheduleError("It has no next run, so django-q2 never starts it. Give it one.")
    if once and repeats == 0 and next_run <= now:
        raise Ended("It was to run once, has no repeats left, and its time is past.")
    if keyword := row.get("intended_date_kwarg"):
        raise InvalidScheduleError(
            f"Its function expects the due time as {shown(keyword)}, and here a job's arguments are fixed. "
            "Have it read current_run().scheduled_for, and clear the schedule's intended date kwarg."
        )
    kwargs, options = _keywords(row["kwargs"])
    cluster = row.get("cluster") or options.get("cluster") or options.get("broker_name")
    queue, conf = _cluster(cluster)
    zone = parse_zone(conf.get("time_zone") or settings.TIME_ZONE or "UTC")
    notes = _left_behind(row, options)
    if not row.get("cluster") and conf.get("cluster_name", conf.get("name", "default")) != conf.get("name", "default"):
        notes.append("It has no cluster, so a qcluster with this cluster_name never started it. Here it runs.")
    # Its cron type counts on from the present, so it never catches up.
    catches_up = conf.get("catch_up", True) and row["schedule_type"] not in ("O", "C")
    timeout = options.get("timeout", conf.get("timeout"))
    fields = {
        "function": row["func"],
        "args": _positionals(row["args"]),
        "kwargs": kwargs,
        "timezone": zone.key,
        "next_run_time": None if once else next_run,
        "max_runs": repeats if repeats > 0 and not once else None,
        "if_missed": "run_all" if catches_up else "run_once",
        "overlap": "allow",
        "queue": queue,
        "timeout": None if timeout in (0, -1) else timeout,
        **_retries(conf, options, notes),
        **timing(row, zone, next_run, notes),
    }
    return Translation(fields, next_run, paused=repeats == 0, notes=tuple(notes))


def _cluster(name: object) -> tuple[object, dict[str, Any]]:
    """The queue that stands for a cluster, and that cluster's settings."""
    conf = getattr(settings, "Q_CLUSTER", {})
    if not name or name in (conf.get("name", "default"), conf.get("cluster_name")):
        return None, conf
    return name, {**conf, **conf.get("ALT_CLUSTERS", {}).get(str(name), {})}


def _retries(conf: dict[str, Any], options: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """A failed task is not acknowledged, so every broker but Redis hands it out again after `retry` seconds."""
    attempts = conf.get("max_attempts", 0)
    if attempts == 1 or options.get("ack_failure", conf.get("ack_failures")):
        return {}
    if conf.get("broker_class"):
        notes.append("Its broker is the site's own. If that delivered failed tasks again, set retry on the job.")
    elif any(conf.get(broker) for broker in ("iron_mq", "orm", "mongo")) or isinstance(conf.get("sqs"), dict):
        if isinstance(attempts, int) and attempts > 1:
            return {"retry": attempts - 1, "retry_delay": conf.get("retry", 60)}
        notes.append("With no max_attempts, django-q2 tried a failed task for ever. Here, set retry on the job.")
    return {}


def _left_behind(row: Row, options: dict[str, Any]) -> list[str]:
    notes = []
    if hook := row["hook"] or options.get("hook"):
        notes.append(
            f"Its hook, {shown(hook)}, takes a django-q2 task and will not be called. Use on_success and on_failure."
        )
    if others := options.keys() - {"hook", "timeout", "cluster", "broker_name", "ack_failure"}:
        notes.append(f"These options have no counterpart here: {', '.join(sorted(map(str, others)))}.")
    return notes


def _positionals(text: str | None) -> list[Any]:
    try:
        value = ast.literal_eval((text or "").strip() or "()")
    except _UNREADABLE:
        raise _not_literal("args", text, "1, 'two'") from None
    return list(value) if isinstance(value, tuple) else [value]


def _keywords(text: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The function's own, and django-q2's options. They are stored as a dict's repr, or typed as in a call."""
    source = (text or "").strip()
    try:
        match ast.parse(source if source.startswith("{") else f"f({source})", mode="eval").body:
            case ast.Dict() as literal:
                given = ast.literal_eval(literal)
            case ast.Call(func=ast.Name(), args=[], keywords=keywords):
                given = {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
            case _:
                raise ValueError
        nested = dict(given.pop("q_options", {}))
    except _UNREADABLE:
        raise _not_literal("kwargs", text, "x=1, y='two'") from None
    # Its scheduler sets these in q_options, and an option that is there leaves the same keyword to the function.
    taken = {"cluster", "group", "broker", *nested} - {"task_name"}
    return given, {name: given.pop(name) for name in _OPTIONS if name in given and name not in taken} | nested


def _not_literal(column: str, text: str | None, example: str) -> InvalidScheduleError:
    return InvalidScheduleError(f"Its {column}, {shown(text)}, are not plain values. Write them as in: {example}")
