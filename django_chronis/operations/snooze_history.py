"""What a snooze took the place of. The row says only when it ends, so this reads the audit trail."""

from dataclasses import dataclass, replace
from datetime import datetime

from django_chronis.db.storable import decoded
from django_chronis.models import Change, Schedule
from django_chronis.operations.caller import Caller

_RECENT = 200


@dataclass(frozen=True)
class Snooze:
    """One snooze, however often it was extended or shortened."""

    until: datetime
    was: datetime | None  # When the schedule was due before. None for a one-shot that had fired, or if unknown.
    is_known: bool = True


def find_snooze(caller: Caller, schedule: Schedule, now: datetime) -> Snooze | None:
    """The one that has not ended. It may be of release 0.1.0, which left no window on the schedule."""
    marked = schedule.snoozed_until
    until = marked or schedule.next_slot
    if until is None or until <= now:
        return None
    return _recorded(caller, schedule, until) or (_unrecorded(schedule, until) if marked else None)


def _recorded(caller: Caller, schedule: Schedule, until: datetime) -> Snooze | None:
    changes = caller.store.all(Change).filter(schedule_id=schedule.id, action__in=["snooze", "unsnooze", "update"])
    found, end = None, until
    for change in changes.order_by("-id")[:_RECENT]:
        detail = decoded(change.detail_json, {})
        if change.action == "update" and not detail.get("changed", {}).keys() & {"next_slot", "trigger_args"}:
            continue
        if change.action != "snooze" or datetime.fromisoformat(detail["until"]) != end:
            break
        found = Snooze(until, datetime.fromisoformat(detail["was"]) if detail.get("was") else None)
        if found.was is None or found.was <= change.at:
            break
        end = found.was
    return found


def _unrecorded(schedule: Schedule, until: datetime) -> Snooze:
    """An import brings no audit trail, and an old one is pruned."""
    if not schedule.is_one_shot:
        return Snooze(until, schedule.snoozed_slot)
    snooze = Snooze(until, own := schedule.own_time())
    if schedule.next_slot is None or not (schedule.slots_run or schedule.last_run_status):
        return snooze
    has_fired = bool(own and schedule.last_run_at and own <= schedule.last_run_at)
    return replace(snooze, was=None, is_known=has_fired)
