"""The misfire policy: what becomes of slots that passed while no worker was there to see them.

A slot is judged as of the moment when a worker could first see it, not when its turn came. So a slot that waits
for a busy worker is never missed.
"""

from collections.abc import Sequence
from datetime import datetime

from django_chronis.models import Schedule
from django_chronis.schedules.spans import Span
from django_chronis.timing import SlotRange, describe_duration, format_utc, split_range

CATCH_UP_LIMIT = 1000


def too_late(slot: datetime, seen_at: datetime, grace: float) -> bool:
    return (seen_at - slot).total_seconds() > grace


def judge(job: Schedule, late: Sequence[Span], seen_at: datetime) -> list[tuple[SlotRange | None, SlotRange | None]]:
    """For each span of slots that were first seen at `seen_at`: those that are missed, and those that run."""
    keep = CATCH_UP_LIMIT if job.if_missed == "run_all" else 1
    if job.if_missed == "skip" and too_late(late[-1].slots.last, seen_at, job.misfire_threshold_seconds):
        keep = 0
    judged: list[tuple[SlotRange | None, SlotRange | None]] = []
    for span in reversed(late):
        if keep == 0:
            judged.append((span.slots, None))
        elif span.slots.count <= keep:
            judged.append((None, span.slots))
        else:
            judged.append(split_range(span.trigger, span.slots.first, span.slots.last, keep))
        keep = max(keep - span.slots.count, 0)
    return judged[::-1]


def why_missed(schedule: Schedule, first: datetime, polled_since: datetime, seen_at: datetime, kept: int = 0) -> str:
    """`kept` is the number of later slots that run."""
    seconds = schedule.misfire_threshold_seconds
    grace = describe_duration(seconds)
    policy = f"the grace is {grace}" if schedule.is_rule else f"if_missed is {schedule.if_missed}, the grace {grace}"
    # A pause or a snooze sets `armed_at` too, but is not the cause if the slot went unseen before it began.
    unseen_before = polled_since > first and any(window.start > first for window in schedule.windows)
    if too_late(first, schedule.armed_at, seconds) and not unseen_before:
        why = f"Its time had passed when it was created, changed or resumed at {format_utc(schedule.armed_at)}"
    else:
        who = "adapter or consumer that takes it" if schedule.is_rule else "worker that serves it"
        why = f"No {who} was up until {format_utc(seen_at)}"
    # With later slots run in their place, the grace is not the cause: these slots may be well within it.
    latest = f" Of the slots due by then, only the latest {'is' if kept == 1 else f'{kept:,} are'} run." if kept else ""
    return f"{why} ({policy}).{latest}"
