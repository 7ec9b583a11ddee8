"""Schedules and runs as a model is shown them."""

from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Run, Schedule
from django_chronis.models.instances import copied
from django_chronis.operations import Caller, reason_for
from django_chronis.storable import decoded
from django_chronis.timing import describe_duration, given_exclusions

_NEXT_TIMES = 3
_LONGEST_IN_LIST = 1000
_MOST_IN_LIST = 20


def local(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds")


def schedule_reply(
    caller: Caller, schedule: Schedule, zone: ZoneInfo, now: datetime, *, in_list: bool = False
) -> dict[str, Any]:
    fires = _fires(schedule)
    times = {"start_at": schedule.start_at, "end_at": schedule.end_at, "paused_until": schedule.paused_until}
    times["snoozed_until"] = schedule.snoozed_until
    optional = {
        "next_in": _wait(fires[0], now) if fires else None,
        "key": schedule.key,
        "function": schedule.function,
        **_content(schedule, in_list=in_list),
        **{name: moment and local(moment, zone) for name, moment in times.items()},
        **_timing(schedule, zone, in_list=in_list),
        "max_runs": schedule.max_runs,
        "fires_so_far": None if schedule.is_one_shot else schedule.slots_run or None,
        "last_run_status": schedule.last_run_status,
        "reason": reason_for(caller, schedule),
    }
    return {
        "id": schedule.job_id,
        "title": schedule.name,
        "status": schedule.shown_status,
        "description": schedule.description(),
        "timezone": schedule.timezone,
        "next_times": [local(each, zone) for each in fires],
        **{name: value for name, value in optional.items() if value is not None},
    }


def run_reply(run: Run, zone: ZoneInfo) -> dict[str, Any]:
    return {"scheduled_for": local(run.scheduled_for, zone), "status": run.status, "slots": run.slots}


def timing_notes(schedule: Schedule) -> list[str]:
    """Where the timing is likely not what was meant, and how to mend it."""
    if schedule.ended_at is None:
        with suppress(InvalidScheduleError):
            args = decoded(schedule.trigger_args_json, {})
            return [note.text for note in schedule.stored_trigger().notes(args, {})]
    return []


def _timing(schedule: Schedule, zone: ZoneInfo, *, in_list: bool) -> dict[str, Any]:
    """What an update or an undo has to name again, and the description does not give word for word."""
    args = decoded(schedule.trigger_args_json, {})
    exclude, if_excluded = given_exclusions(args)
    skips = [{"at": local(each.start, zone), "until": local(each.end, zone)} for each in schedule.skips]
    found = {"rrule": args.get("rrule"), "exclude": exclude, "if_excluded": exclude and if_excluded, "skips": skips}
    for name, most in ("rrule", _LONGEST_IN_LIST), ("exclude", _MOST_IN_LIST), ("skips", _MOST_IN_LIST):
        if in_list and len(found[name] or ()) > most:
            found[name] = "Too long for a list. get_schedule shows it."
    return {name: value for name, value in found.items() if value}


def _fires(schedule: Schedule) -> list[datetime]:
    """Only slots that will fire as things stand, so that the model promises nothing false."""
    end = schedule.paused_until
    if schedule.is_set_aside or schedule.is_held or (schedule.paused_at and end is None):
        return []
    if end and schedule.next_slot and schedule.next_slot <= end:
        with suppress(InvalidScheduleError):
            resumed = copied(schedule)
            resumed.next_slot = schedule.within_bounds(schedule.trigger().next_after(end))
            return resumed.upcoming(_NEXT_TIMES)
    return schedule.upcoming(_NEXT_TIMES)


def _wait(fire: datetime, now: datetime) -> str:
    """In words, where a slip of a day or a year stands out."""
    seconds = round((fire - now).total_seconds())
    return describe_duration(seconds if seconds < 3600 else round(seconds / 60) * 60) if seconds > 0 else "due now"


def _content(schedule: Schedule, *, in_list: bool) -> dict[str, Any]:
    name, text = ("payload", schedule.payload_json) if schedule.is_rule else ("arguments", schedule.kwargs_json)
    if in_list and len(text or "") > _LONGEST_IN_LIST:
        return {"omitted": f"The {name} is too long for a list. get_schedule shows it."}
    value = decoded(text, None)
    is_message = schedule.is_rule and isinstance(value, dict) and list(value) == ["message"]
    return value if is_message else {name: value}
