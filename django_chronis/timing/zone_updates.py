"""Putting a stored slot right after its zone's rules have changed.

An instant alone does not say what the clocks were expected to show then. So the zone's offset is stored
with the slot, and the two give back its wall time.
"""

from datetime import UTC, datetime, timedelta

from django_chronis.timing.blocks import SECOND, TICK, to_micros
from django_chronis.timing.trigger import Trigger
from django_chronis.timing.wall_slots import offset_at, resolve


def slot_offset(trigger: Trigger, slot: datetime) -> int:
    """The seconds to store with a slot that the trigger gave. A slot that was set by hand has none."""
    # From just before it: a slot at the end of a gap stands for a time that the clocks skipped.
    return offset_at(to_micros(slot) - 1, trigger.zone) // SECOND


def corrected_slot(trigger: Trigger, slot: datetime, offset: int | None) -> datetime:
    """The slot under today's rules. Give the trigger as it was stored, and the `slot_offset` of that time.

    One that was given in wall time keeps its wall time. Any other stays, as does one with no offset.
    """
    if offset is None:
        return slot
    still_a_slot = trigger.next_after(slot - TICK) == slot
    if still_a_slot and (offset == slot_offset(trigger, slot) or not trigger.keeps_wall_time(slot)):
        return slot
    wall = slot.astimezone(UTC).replace(tzinfo=None) + timedelta(seconds=offset)
    return trigger.next_after(resolve(wall, trigger.zone) - TICK) or slot
