"""What the pause of its queue does to a schedule.

A pause is one row, and while it lasts no claim looks at the queue's lanes. Nothing is written to a schedule until a
worker or an edit next locks it. Then the slots that fell inside the pause are recorded as skipped.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

from django_chronis.models import Change, QueuePause, Schedule
from django_chronis.models.lanes import parse_lane
from django_chronis.models.queue import pauses_over
from django_chronis.state import pausing
from django_chronis.state.coverage import Coverage
from django_chronis.state.integrity import trigger_or_broken
from django_chronis.state.slots import fire_seen_slots
from django_chronis.state.spans import first_unrecorded
from django_chronis.state.unit_of_work import UnitOfWork

REASON = "Paused with its queue."


def pauses_of(schedule: Schedule, pauses: Iterable[QueuePause]) -> list[QueuePause]:
    return sorted(pauses_over(parse_lane(schedule.own_lane()), pauses), key=lambda each: each.paused_at)


def note_queue_pause(schedule: Schedule, pauses: Iterable[QueuePause], now: datetime) -> None:
    schedule.queue_paused = any(each.lasts(now) for each in pauses_of(schedule, pauses))


def unrecorded_spans(
    schedule: Schedule, pauses: Iterable[QueuePause], now: datetime
) -> list[tuple[datetime, datetime]]:
    """The pauses, as far as now, that may hold slots with no record yet. Those that overlap are joined."""
    first = first_unrecorded(schedule)
    if first is None or schedule.is_paused or schedule.is_set_aside:
        return []
    spans: list[tuple[datetime, datetime]] = []
    for pause in pauses_of(schedule, pauses):
        start, end = pause.paused_at, min(pause.paused_until or now, now)
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        elif first <= end and schedule.armed_at < end:
            spans.append((start, end))
    return spans


def skip_paused_slots(
    unit: UnitOfWork,
    schedule: Schedule,
    pauses: Iterable[QueuePause],
    coverage: Callable[[datetime], Coverage] | None = None,
) -> None:
    """For a locked schedule, before its slots are fired or it is changed."""
    for start, end in unrecorded_spans(schedule, pauses, unit.now):
        if schedule.is_set_aside or not trigger_or_broken(unit, schedule):
            return
        fire_seen_slots(unit, schedule, start, coverage and coverage(start))
        pausing.release(unit, schedule, start, end, REASON)


def add_ended_pauses(schedule: Schedule, pauses: Iterable[QueuePause], now: datetime) -> None:
    """To the windows of a schedule that is only read, since no worker may have recorded their slots yet."""
    with suppress(ValueError):  # Its row is damaged.
        for start, end in unrecorded_spans(schedule, (each for each in pauses if not each.lasts(now)), now):
            pausing.skip_span(schedule, start, end, REASON)


def as_changes(schedule: Schedule, pauses: Iterable[QueuePause]) -> list[Change]:
    """The pauses in its life, as entries of its audit trail. They are not stored."""
    changes = []
    for each in pauses_of(schedule, pauses):
        if each.lasts(schedule.created_at) and (schedule.ended_at is None or each.paused_at < schedule.ended_at):
            changes.append(Change(at=each.paused_at, action="pause_queue", door=each.door, actor=each.actor))
            if each.resume_door:
                resumed = {"at": each.paused_until, "door": each.resume_door, "actor": each.resume_actor}
                changes.append(Change(action="resume_queue", **resumed))
    return changes
