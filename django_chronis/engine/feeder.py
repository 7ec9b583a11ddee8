"""Keeping one runner supplied: which of its due work to take next, and how much."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby

from django_chronis.db.clock import Clock, elapsed
from django_chronis.engine.claim import Claims, PollContext
from django_chronis.engine.fairness import Turns, oldest_first, with_current_work
from django_chronis.engine.openings import Openings
from django_chronis.engine.owner_turns import OwnerTurns
from django_chronis.engine.polling import DueWork
from django_chronis.engine.reserve import Reserve
from django_chronis.models.lanes import Lane
from django_chronis.runners.runner import Runner
from django_chronis.state.unit_of_work import Transactions, UnitOfWork

BATCH = 500
_PENDING_AFTER = timedelta(seconds=1)  # Slots that cannot start for this long are stored as pending runs.
_STORING_REST = 9  # While other work goes on, storing them rests this many times as long as it took.
_BLOCKING_BATCH = 50


@dataclass
class Fed:
    tried: bool = False  # Whether it had both room and work to start.
    worked: bool = False
    started: int = 0
    look_again_at: list[datetime] = field(default_factory=list)


class Feeder:
    def __init__(
        self, runner: Runner, transactions: Transactions, clock: Clock, openings: Openings, reserve: Reserve | None
    ) -> None:
        self.runner, self._transactions, self._clock, self._openings = runner, transactions, clock, openings
        self._reserve, self._tickets = reserve, itertools.count(1)
        self._share = Turns().share if runner.takes_turns else oldest_first
        self._share_storing = Turns().share
        self._owners = OwnerTurns(clock)
        self._full_since: datetime | None = None
        self._storing_rests_until = 0.0
        self._blocking: set[Lane | None] = set()  # Lanes whose last batch had to wait for locks or owners' places.

    def is_limited_now(self, work: DueWork) -> bool:
        return self._openings.is_full(self.runner.shared_limit(work.lane), self._clock.estimate())

    def feed(self, due: list[DueWork], poll: PollContext) -> Fed:
        """At most one batch to start, and one to store as pending runs."""
        fed, began = Fed(), elapsed()
        startable = [work for work in due if not self.is_limited_now(work)]
        reserving = self._room_to_reserve(startable)
        has_room = reserving > 0 or self._room() > 0
        is_full = due and not has_room and not self._reserve
        self._full_since = self._full_since or self._clock.estimate() if is_full else None
        for level in self._by_priority(startable if has_room else [], poll, by_owner=True):
            if not fed.worked:
                self._start(level, poll, fed, reserving, began)
        self._store_as_pending([work for work in due if not work.pending and self.runner.stores_pending], poll, fed)
        rates = (self._openings.rate_opens_at(self.runner.shared_limit(work.lane)) for work in due)
        fed.look_again_at += filter(None, [self.runner.opens_at() if due else None, *rates])
        return fed

    def feed_ahead(self, coming: list[DueWork], poll: PollContext) -> int:
        """Start one batch of slots the moment that they are due, having done the work before. Returns its size."""
        fed, began = Fed(), elapsed()
        first = next(iter(self._by_priority(coming, poll, by_owner=True)), [])
        # A shared limit counts starts as they happen, and a pending run may wait for the end of another.
        if first and not any(work.pending or self.runner.shared_limit(work.lane) for work in first):
            reserving = self._room_to_reserve(first)
            if reserving or self._room():
                self._start(first, poll, fed, reserving, began)
        return fed.started

    def _room_to_reserve(self, due: list[DueWork]) -> int:
        """How many runs may be reserved now. The reserve is topped up in large batches, or it would gain nothing."""
        if self._reserve is None:
            return 0
        size = self._reserve.size_for({work.lane for work in due})
        return size if len(self._reserve) <= size // 2 else 0

    def _start(self, due: list[DueWork], poll: PollContext, fed: Fed, reserving: int, began: float) -> None:
        def take(claims: Claims) -> None:
            def some(work: DueWork, room: int) -> int:
                return claims.take(work, room, _BLOCKING_BATCH if work.lane in self._blocking else 0)

            room = self._room()  # Asked again: quick jobs have ended while the transaction began.
            self._share(due, min(room + reserving, BATCH), some)
            claims.close()
            for execution in claims.executions[room:]:
                execution.run.ticket = next(self._tickets)

        claims = self._transact(take, poll)
        for fetch in claims.fetches:
            self._owners.learn(fetch)
        self._blocking = claims.blocked_lanes
        self._openings.found_full(claims.full, self._clock.estimate())
        if claims.blocked_lanes:
            self._openings.unblock_soon()
        fed.tried, fed.worked, fed.started = True, claims.made_progress, len(claims.executions)
        if at_once := [each for each in claims.executions if not each.run.ticket]:
            self.runner.submit(at_once)
        if self._reserve is not None:
            self._reserve.add(claims.executions[len(at_once) :], began)

    def _store_as_pending(self, unfired: list[DueWork], poll: PollContext, fed: Fed) -> None:
        """A slot that has no run yet would be missed if the workers were restarted, and shows in no history."""
        now, overdue = self._clock.estimate(), []
        for work in unfired:
            if since := work.at if self.runner.shared_limit(work.lane) else self._full_since:
                if since + _PENDING_AFTER <= now:
                    overdue.append(work)
                else:
                    fed.look_again_at.append(since + _PENDING_AFTER)
        began = self._clock.elapsed()
        if not overdue or (fed.worked and began < self._storing_rests_until):
            return
        for level in self._by_priority(overdue, poll, by_owner=False):
            if self._transact(partial(self._store, level), poll).made_progress:
                fed.worked = True
                break
        self._storing_rests_until = self._clock.elapsed() + _STORING_REST * (self._clock.elapsed() - began)

    def _store(self, due: list[DueWork], claims: Claims) -> None:
        self._share_storing(due, BATCH, claims.store_as_pending)

    def _by_priority(self, due: list[DueWork], poll: PollContext, *, by_owner: bool) -> Iterable[list[DueWork]]:
        if self.runner.takes_turns:
            due = with_current_work(due, poll.coverage.since) if poll.coverage.since < poll.due_by else due
            due = list(self._owners.split(due)) if by_owner else due
        ordered = sorted(due, key=lambda work: -work.lane.priority)
        return (list(level) for _, level in groupby(ordered, lambda work: work.lane.priority))

    def _transact(self, take: Callable[[Claims], object], poll: PollContext) -> Claims:
        def work(unit: UnitOfWork) -> Claims:
            claims = Claims(unit, self.runner, poll)
            take(claims)
            return claims

        return self._transactions.run(work, as_of=poll.due_by if poll.is_ahead else None)

    def _room(self) -> int:
        reserved = len(self._reserve or ())  # Read first, since they move on to the runner.
        return max(0, min(self.runner.room(self._clock.estimate()) - reserved, BATCH))
