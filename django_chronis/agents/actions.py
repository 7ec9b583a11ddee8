"""What each tool does."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import Error

from django_chronis import operations, values
from django_chronis.agents import translate
from django_chronis.agents.definitions import PAGE
from django_chronis.agents.replies import run_reply, schedule_reply, timing_notes
from django_chronis.api.consumers import collect
from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, JobNotFoundError, concerning
from django_chronis.models import Schedule
from django_chronis.models.routes import Route
from django_chronis.operations import Caller, Result
from django_chronis.schedules import quotas
from django_chronis.statuses import JobStatus
from django_chronis.timing import TICK, parse_day, parse_time
from django_chronis.timing.wall_slots import resolve

logger = logging.getLogger("django_chronis")
Given = Mapping[str, Any]
Reply = dict[str, Any]
_RECENT_RUNS = 5
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Actions:
    """Each public method is the tool of its name, and returns its own part of the reply."""

    caller: Caller
    zone: ZoneInfo
    now: datetime
    namespace: str | None
    target: str | None
    warnings: Sequence[str]  # What the operations have warned the caller of so far.

    def create_schedule(self, given: Given) -> Reply:
        # Before the times are read: a call that is repeated later may name one that has passed.
        if "key" in given and (same := quotas.keyed(self.caller, self.caller.owner, given["key"])):
            return self._reply(same, "A schedule with this key exists, and is unchanged. update_schedule changes it.")
        fields = translate.fields(given, self.zone, self.now, new=True)
        schedule = operations.create(self.caller, {**fields, "namespace": self.namespace, "target": self.target})
        return self._reply(schedule, *timing_notes(schedule))

    def list_schedules(self, given: Given) -> Reply:
        cursor, limit = given.get("cursor", "0"), given.get("limit", PAGE)
        if not (cursor.isdecimal() and len(cursor) <= 18):
            raise values.refused("cursor", cursor, "the next_cursor of the previous reply, or leave it out")
        rows = operations.query(self.caller).filter(id__gt=int(cursor))
        found = operations.first(rows if given.get("include_ended") else rows.live(), limit + 1)
        return {
            "schedules": [
                schedule_reply(self.caller, each, self.zone, self.now, in_list=True) for each in found[:limit]
            ],
            "next_cursor": str(found[limit - 1].id) if len(found) > limit else None,
        }

    def get_schedule(self, given: Given) -> Reply:
        schedule = self._find(given)
        runs = operations.runs_of(self.caller, schedule).only("scheduled_for", "status", "slots")[:_RECENT_RUNS]
        return {**self._reply(schedule, *timing_notes(schedule)), "runs": [run_reply(run, self.zone) for run in runs]}

    def update_schedule(self, given: Given) -> Reply:
        job_id = self._find(given).job_id
        fields = translate.fields(given, self.zone, self.now, new=False)
        schedule = operations.update(self.caller, job_id, fields)
        return self._reply(schedule, *timing_notes(schedule))

    def snooze_schedule(self, given: Given) -> Reply:
        job_id, until = self._find(given).job_id, translate.moment(given, "until", self.zone, self.now)
        if given.get("undo"):
            if until is not None:
                raise InvalidScheduleError("undo takes back the whole snooze. To shorten it, leave undo out.")
            return self._reply(*operations.unsnooze(self.caller, job_id))
        if until is None:
            raise InvalidScheduleError("Say for how long, with delay (such as '10m') or until.")
        return self._reply(*operations.snooze(self.caller, job_id, until=until))

    def skip_schedule(self, given: Given) -> Reply:
        schedule = self._find(given)
        if given.get("undo"):
            return self._reply(*undo(self.caller, schedule, given, self.zone, self.now))
        return self._reply(*skip(self.caller, schedule, given, self.zone))

    def pause_schedule(self, given: Given) -> Reply:
        job_id, until = self._find(given).job_id, translate.moment(given, "until", self.zone, self.now)
        return self._reply(*operations.pause(self.caller, job_id, until=until))

    def resume_schedule(self, given: Given) -> Reply:
        return self._reply(*operations.resume(self.caller, self._find(given).job_id))

    def cancel_schedule(self, given: Given) -> Reply:
        job_id = self._find(given).job_id
        if given.get("stop"):
            operations.stop_job(self.caller, job_id)
        schedule, unchanged = operations.cancel(self.caller, job_id)
        if unchanged and schedule.ended_at and schedule.status != JobStatus.CANCELLED:
            raise InvalidJobStateError(unchanged)
        return self._reply(schedule, unchanged)

    def collect_due_events(self, given: Given) -> Reply:
        limit, taken = given.get("limit", PAGE), list[str]()
        route = Route(
            owner=self.caller.owner,
            namespaces=(self.namespace,) if self.namespace else (),
            targets=(self.target,) if self.target else (),
        )
        try:
            collect(self.caller, taken.append, route, limit)
        except Error:
            if not taken:
                raise
            # Some may be marked as emitted, and would never be offered again.
            logger.exception("The database failed while events were being collected.")
        more = {"note": "There may be more. Call again."} if len(taken) == limit else {}
        return {"events": [json.loads(text) for text in taken], **more}

    def get_current_time(self, given: Given) -> Reply:
        return {"weekday": _WEEKDAYS[self.now.astimezone(self.zone).weekday()]}

    def _find(self, given: Given) -> Schedule:
        name = given["id"]
        try:
            return operations.find(self.caller, name)
        except JobNotFoundError:
            # The newest with the key: the live one if there is one, else one that can be snoozed again.
            keyed = operations.visible(self.caller).filter(key=name if values.could_be_stored(name) else "")
            for rows in keyed.live(), keyed.order_by("-id"):
                if found := operations.first(rows, 1):
                    return found[0]
        raise JobNotFoundError("No schedule has this id or key. list_schedules shows those that exist.")

    def _reply(self, schedule: Schedule, *notes: str | None) -> Reply:
        note = " ".join(dict.fromkeys(filter(None, (*self.warnings, *notes))))
        return {
            "schedule": schedule_reply(self.caller, schedule, self.zone, self.now),
            **({"note": note} if note else {}),
        }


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
