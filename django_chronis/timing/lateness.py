"""What becomes of slots that passed while no worker was there to see them."""

from dataclasses import dataclass
from datetime import datetime

from django_chronis.timing import Trigger, stretch

CATCH_UP_LIMIT = 1000


@dataclass(frozen=True)
class Passed:
    """Consecutive slots that one run stands for."""

    first: datetime
    last: datetime
    count: int


@dataclass(frozen=True)
class Verdict:
    missed: Passed | None
    to_run: tuple[datetime, ...]
    last: datetime


def passed(trigger: Trigger, first: datetime, until: datetime) -> Passed:
    slots = stretch(trigger, first, until)
    return Passed(first, slots.last[-1], slots.count)


def too_late(slot: datetime, seen_at: datetime, grace: float) -> bool:
    return (seen_at - slot).total_seconds() > grace


def judge(
    trigger: Trigger, first: datetime, until: datetime, *, seen_at: datetime, policy: str, grace: float
) -> Verdict:
    """Apply a misfire policy to the slots from `first` through `until`, which a worker first saw at `seen_at`."""
    most = CATCH_UP_LIMIT if policy == "run_all" else 1
    slots = stretch(trigger, first, until, keep=most + 1)
    latest = slots.last[-1]
    to_run = () if policy == "skip" and too_late(latest, seen_at, grace) else slots.last[-most:]
    count = slots.count - len(to_run)
    missed = Passed(first, slots.last[-len(to_run) - 1], count) if count else None
    return Verdict(missed, to_run, latest)
