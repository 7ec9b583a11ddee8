"""`skip_schedule`. Its days and times are in the tools' zone, like those in the replies, and not in the schedule's."""

from collections.abc import Mapping
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis import operations
from django_chronis.errors import InvalidScheduleError, concerning
from django_chronis.models import Schedule
from django_chronis.operations import Caller, Result
from django_chronis.timing import TICK, parse_day, parse_time
from django_chronis.timing.wall_clock import resolve


def skip(caller: Caller, schedule: Schedule, given: Mapping[str, Any], zone: ZoneInfo) -> Result:
    with concerning("at"):
        at = parse_time(given["at"], zone) if "at" in given else None
    last = given.get("until") or (given["at"] if at and parse_day(given["at"]) else None)
    with concerning("until"):
        until = None if last is None else _end_of(last, zone)
    try:
        return operations.skip(caller, schedule.job_id, at=at, until=until)
    except InvalidScheduleError as error:
        if schedule.timezone == zone.key:
            raise
        raise InvalidScheduleError(
            f"{error} A time here with no offset is in {schedule.timezone}. "
            f"Give yours in {zone.key}, as in next_times.",
            field=error.field,
        ) from None


def undo(caller: Caller, schedule: Schedule, given: Mapping[str, Any], zone: ZoneInfo, now: datetime) -> Result:
    """Takes back each skip that reaches into the time given, so that a call can be repeated with `undo` added."""
    if "at" not in given and "until" not in given:
        return operations.unskip(caller, schedule.job_id)
    with concerning("at"):
        start = parse_time(given["at"], zone) if "at" in given else now
    with concerning("until"):
        end = _end_of(given.get("until") or given["at"], zone)
    reached = [each for each in schedule.skips if each.start <= end and max(start, now) <= each.end]
    # With only an operator's, the call is still made, so that it is refused with the cause.
    chosen = [each for each in reached if each.by_owner] or reached

    def take_back() -> Result:
        result = Result(schedule, "Nothing is skipped then.")
        for each in chosen:
            if each in result.schedule.skips:
                result = operations.unskip(caller, schedule.job_id, at=max(each.start, start))
        return result

    return caller.store.atomically(take_back)


def _end_of(text: str, zone: ZoneInfo) -> datetime:
    """The last instant of a day, or of a time's minute or second."""
    if day := parse_day(text):
        return resolve(datetime.combine(day + timedelta(days=1), time()), zone) - TICK
    moment = parse_time(text, zone)
    return moment if moment.microsecond else moment + timedelta(seconds=1 if moment.second else 60) - TICK
