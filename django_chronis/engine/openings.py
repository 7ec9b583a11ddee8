"""What a worker remembers of the shared limits between polls, so that work which waits for one costs no queries."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from django_chronis.limits import Limit
from django_chronis.models import Run
from django_chronis.models.lanes import parse_lane
from django_chronis.state.limits import QueueLimits

# A worker refills the places that its own runs free at once. Those that others free, it finds within this time.
_LOOK_AGAIN = timedelta(seconds=0.25)


class Openings:
    def __init__(self, queue_limits: QueueLimits) -> None:
        self.queue_limits = queue_limits
        self._full_until: dict[Limit, datetime] = {}
        self._rate_opens_at: dict[Limit, datetime] = {}
        self._unblock_at: datetime | None = None

    def is_full(self, limit: Limit | None, now: datetime) -> bool:
        return limit is not None and max(self._full_until.get(limit, now), self._rate_opens_at.get(limit, now)) > now

    def rate_opens_at(self, limit: Limit | None) -> datetime | None:
        return self._rate_opens_at.get(limit) if limit else None

    def found_full(self, limits: Mapping[Limit, datetime | None], now: datetime) -> None:
        for limit, opens_at in limits.items():
            (self._rate_opens_at if opens_at else self._full_until)[limit] = opens_at or now + _LOOK_AGAIN

    def runs_ended(self, runs: Iterable[Run]) -> bool:
        """True if any of them held a place."""
        held = any(run.lock or self._is_limited(run) for run in runs)
        if held:
            self._full_until, self._unblock_at = {}, None
        return held

    def should_unblock(self, now: datetime) -> bool:
        """True at most once in a while, unless `unblock_soon` is called or a place is freed."""
        if self._unblock_at and now < self._unblock_at:
            return False
        self._unblock_at = now + _LOOK_AGAIN
        return True

    def unblock_soon(self) -> None:
        self._unblock_at = None

    def _is_limited(self, run: Run) -> bool:
        lane = parse_lane(run.lane or "") if self.queue_limits else None
        return lane is not None and lane.queue in self.queue_limits
