"""What becomes of slots that passed while no worker was there to see them."""

from dataclasses import dataclass
from datetime import datetime

from .counting import SlotRange, split_range
from .trigger import Trigger

CATCH_UP_LIMIT = 1000


@dataclass(frozen=True)
class Verdict:
    """To catch up in steps, begin at `to_run.first` and follow `next_after` as far as `last`."""

    missed: SlotRange | None
    to_run: SlotRange | None
    last: datetime


def too_late(slot: datetime, seen_at: datetime, grace: float) -> bool:
    return (seen_at - slot).total_seconds() > grace


def judge(
    trigger: Trigger, first: datetime, until: datetime, *, seen_at: datetime, policy: str, grace: float
) -> Verdict:
    """Apply a misfire policy to the slots from `first` through `until`, which a worker first saw at `seen_at`."""
    missed, latest = split_range(trigger, first, until, keep=CATCH_UP_LIMIT if policy == "run_all" else 1)
    if policy == "skip" and too_late(latest.last, seen_at, grace):
        return Verdict(SlotRange(first, latest.last, missed.count + 1 if missed else 1), None, latest.last)
    return Verdict(missed, latest, latest.last)
