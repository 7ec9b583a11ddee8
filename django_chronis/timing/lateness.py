"""The former names of `misfire` and `counting`, for the callers that still use them."""

from dataclasses import dataclass
from datetime import datetime

from . import misfire
from .counting import SlotRange as Passed
from .counting import slot_range as passed
from .misfire import CATCH_UP_LIMIT, too_late
from .trigger import Trigger

__all__ = ["CATCH_UP_LIMIT", "Passed", "judge", "passed", "too_late"]


@dataclass(frozen=True)
class ListedVerdict:
    missed: Passed | None
    to_run: tuple[datetime, ...]
    last: datetime


def judge(
    trigger: Trigger, first: datetime, until: datetime, *, seen_at: datetime, policy: str, grace: float
) -> ListedVerdict:
    """`misfire.judge`, with each slot to run listed."""
    verdict = misfire.judge(trigger, first, until, seen_at=seen_at, policy=policy, grace=grace)
    slots = [verdict.to_run.first] if verdict.to_run else []
    while slots and slots[-1] < verdict.last and (slot := trigger.next_after(slots[-1])):
        slots.append(slot)
    return ListedVerdict(verdict.missed, tuple(slots), verdict.last)
