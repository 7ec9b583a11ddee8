"""A schedule's due slots, cut into spans wherever a skip window begins or ends. Nothing here writes a run."""

from dataclasses import dataclass
from datetime import datetime

from django_chronis.models import Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.statuses import Cause
from django_chronis.timing import TICK, SlotRange, Trigger, slot_range


@dataclass(slots=True)
class Span:
    """Consecutive slots that lie all in one window, or all in none."""

    trigger: Trigger
    slots: SlotRange
    window: SkipWindow | None
    following: datetime | None


def first_unrecorded(schedule: Schedule) -> datetime | None:
    displaced, fire = schedule.snoozed_slot, schedule.next_slot
    return min(displaced, fire) if displaced and fire else fire


def due_spans(schedule: Schedule, trigger: Trigger, until: datetime, cut: datetime | None = None) -> list[Span]:
    """The slots that have no record yet, through `until`. A span outside every window also ends at `cut`."""
    spans: list[Span] = []
    slot, windows = first_unrecorded(schedule), schedule.windows
    if slot and schedule.end_at:
        until = min(until, max(slot, schedule.end_at))
    # The end of a snooze is a slot itself, and an interval counts on from it.
    fires = [window.end + TICK for window in windows if window.cause is Cause.SNOOZE] if schedule.snoozed_slot else []
    while slot is not None and slot <= until:
        window, last, fire = None, until, None
        if windows:
            window = next((each for each in windows if each.covers(slot)), None)
            edges = [window.end] if window else [each.start - TICK for each in windows if each.start > slot]
            fire = min((at for at in fires if at > slot), default=None)
            last = min([last, *edges, *([fire - TICK] if fire else [])])
            trigger = trigger.continued_from(slot)
        if cut and slot <= cut < last and not window:
            last = cut
        slots, following = SlotRange(slot, slot, 1), trigger.next_after(slot)
        if following and following <= last:
            slots = slot_range(trigger, slot, last)
            following = trigger.next_after(slots.last)
        slot = min(following or fire, fire) if fire else following
        spans.append(Span(trigger, slots, window, slot))
    return spans
