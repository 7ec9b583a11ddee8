"""Celery's settings, and the periodic tasks in them, in the shape of django-celery-beat's rows."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings

from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.importers.celery_tasks import site_app
from django_chronis.importers.tables import Row
from django_chronis.importers.translation import key_from
from django_chronis.timing import parse_zone

_CRONTAB = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")
_ROUTING = ("queue", "exchange", "routing_key", "priority", "headers")


def setting(name: str) -> Any:
    """From the site's Celery app, which knows what Celery really reads. With no app, from Django's settings."""
    if app := site_app():
        return app.conf.get(name)
    spellings = f"CELERY_{name.upper()}", f"CELERY{name.upper()}"  # The second is Celery 3's.
    return next((value for each in spellings if (value := getattr(settings, each, None)) not in (None, {})), None)


def app_zone() -> str:
    """Celery follows TIME_ZONE only if its app is configured from Django's settings. Otherwise its default is UTC."""
    if app := site_app():
        return str(app.timezone)
    return str(setting("timezone") or settings.TIME_ZONE or "UTC")


def crontab_zone() -> str:
    """`app_zone`, where a guess would move the fires."""
    is_known = site_app() or setting("timezone") or setting("beat_schedule") or app_zone() == "UTC"
    if not is_known:
        raise InvalidScheduleError(
            f"Its zone is Celery's, which is either UTC or {app_zone()}, and there is no Celery app to ask. "
            "Set CELERY_TIMEZONE to the zone that beat used."
        )
    return app_zone()


def entries() -> list[Row]:
    schedule = setting("beat_schedule") or {}
    if not isinstance(schedule, Mapping):
        raise SchedulerError(f"CELERY_BEAT_SCHEDULE is {shown(schedule)}. Make it a dict of entries by name.")
    return [{"id": key_from(str(name)), "name": str(name), "entry": entry} for name, entry in schedule.items()]


def as_task(row: Row, now: datetime) -> tuple[Row, list[str]]:
    """The row that beat would make of the entry now, and notes on what that leaves out."""
    entry = row["entry"]
    if not (isinstance(entry, Mapping) and isinstance(entry.get("task"), str) and "schedule" in entry):
        raise InvalidScheduleError(f"It is {shown(entry)}. Make it a dict with the name of a task and a schedule.")
    if not isinstance(options := entry.get("options") or {}, Mapping):
        raise InvalidScheduleError(f"Its options are {shown(options)}. Make them a dict.")
    task = {
        **dict.fromkeys(("interval", "crontab", "clocked", "solar_id", "start_time", "last_run_at", "expires")),
        "name": row["name"],
        "enabled": True,
        "one_off": False,
        "description": "",
        "date_changed": now,
        **{name: entry.get(name) for name in ("task", "args", "kwargs")},
        **{name: options.get(name) for name in _ROUTING},
        **_schedule(entry["schedule"]),
    }
    expires = options.get("expires", options.get("expire_seconds"))
    task["expires" if isinstance(expires, datetime) else "expire_seconds"] = _expiry(expires)
    notes = []
    if task["interval"]:
        notes.append("Beat's last run of it is not in the database, so its interval counts from now.")
    if entry.get("relative") or getattr(entry["schedule"], "relative", False):
        notes.append("Its times are not rounded to the clock, as relative=True had them. For that, use on(...).")
    if others := options.keys() - {*_ROUTING, "expires", "expire_seconds"}:
        notes.append(f"These options are left out: {', '.join(sorted(map(str, others)))}. Set them on the task.")
    return task, notes


def _expiry(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=parse_zone(app_zone()))
    return value.total_seconds() if isinstance(value, timedelta) else value


def _schedule(schedule: Any) -> Row:
    """By the name of the class, since Celery need not be installed. A subclass may be due at any time."""
    kind = type(schedule).__name__ if type(schedule).__module__ == "celery.schedules" else None
    if kind == "solar":
        return {"solar_id": True}
    if kind == "crontab":
        return {"crontab": {name: _field(schedule, name) for name in _CRONTAB} | {"timezone": _own_zone(schedule)}}
    length = schedule.run_every if kind == "schedule" else schedule
    if isinstance(length, timedelta | int | float):
        seconds = length.total_seconds() if isinstance(length, timedelta) else length
        return {"interval": {"every": int(seconds) if seconds % 1 == 0 else seconds, "period": "seconds"}}
    raise InvalidScheduleError(f"Its schedule is {shown(schedule)}. Make it seconds, a timedelta or Celery's crontab.")


def _field(crontab: Any, name: str) -> str:
    given = getattr(crontab, f"_orig_{name}", None)
    if isinstance(given, str) and re.fullmatch(r"\*/\d+", given):  # The star decides what a clock change does.
        return given
    return ",".join(map(str, sorted(getattr(crontab, name))))


def _own_zone(crontab: Any) -> str | None:
    """A `nowfun` is how an entry gets a zone of its own."""
    if crontab.nowfun is None:
        return None
    return str(crontab.nowfun().tzinfo or app_zone())
