"""Keeping one runner supplied: which of its due work to take next, and how much."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django_chronis.db.clock import Clock, elapsed
from django_chronis.execution.runner import Runner
from django_chronis.limits import Limit
from django_chronis.models.lanes import Lane
from django_chronis.runs.unit_of_work import Transactions, UnitOfWork
from django_chronis.worker.admission import Openings
from django_chronis.worker.claim import Claims, PollContext
from django_chronis.worker.due_work import DueWork
from django_chronis.worker.fairness import OwnerTurns, Turns, with_current_work
from django_chronis.worker.reserve import Reserve

BATCH = 500
_PENDING_AFTER = timedelta(seconds=1)  # Slots that cannot start for this long are stored as pending runs.
_STORING_REST = 9  # While other work goes on, storing them rests this many times as long as it took.


@dataclass
class Fed:
    tried: bool = False  # Whether it had both room and work to start.
    worked: bool = False
    started: int = 0
    look_again_at: list[datetime] = field(default_factory=list)


class Feeder:
    """`line_up` tells it what is due. Each `feed` then takes some of that, at a cost that does not grow with it."""

    def __init__(
        self, runner: Runner, transactions: Transactions, clock: Clock, openings: Openings, reserve: Reserve | None
    ) -> None:
        self.runner, self._transactions, self._clock, self._openings = runner, transactions, clock, openings
        self._reserve = reserve
        self._turns, self._storing_turns = Turns(runner.shared_limit, in_turn=runner.takes_turns), Turns()
        self._owners = OwnerTurns(clock)
        self._limits: set[Limit | None] = set()  # Of the work that is due. None is for work that has no limit.
        self._unfired: list[DueWork] = []
        self._full_since: datetime | None = None
        self._storing_rests_until = 0.0
        self._blocking: set[Lane | None] = set()  # Lanes whose last batch had to wait for locks or owners' places.

    def line_up(self, due: list[DueWork], poll: PollContext) -> None:
        self._limits = {self.runner.shared_limit(work.lane) for work in due}
        if self.runner.takes_turns and poll.coverage.since < poll.due_by:
            due = with_current_work(due, poll.coverage.since)
        self._unfired = [work for work in due if not work.pending and self.runner.stores_pending]
        self._turns.line_up(self._owners.split(due) if self.runner.takes_turns else due)

    def has_startable(self) -> bool:
        """Whether any of its work may start, given the room."""
        return bool(self._turns and self._open_limits())

    def feed(self, poll: PollContext) -> Fed:
        """At most one batch to start, and one to store as pending runs."""
        fed, began = Fed(), elapsed()
        reserving = self._room_to_reserve()
        has_room = reserving > 0 or self._room() > 0
        is_full = self._turns and not has_room and not self._reserve
        self._full_since = self._full_since or self._clock.estimate() if is_full else None
        if has_room and self.has_startable():
            self._start(poll, fed, reserving, began)
        if self._full_since or any(self._limits):
            self._store_as_pending(poll, fed)
        rates = map(self._openings.rate_opens_at, self._limits)
        fed.look_again_at += filter(None, [self.runner.opens_at() if self._limits else None, *rates])
        return fed

    def feed_ahead(self, coming: list[DueWork], poll: PollContext) -> int:
        """Start one batch of slots the moment that they are due, having done the work before. Returns its size."""
        fed, began = Fed(), elapsed()
        # A shared limit counts starts as they happen, and a pending run may wait for the end of another.
        if not any(work.pending or self.runner.shared_limit(work.lane) for work in coming):
            self.line_up(coming, poll)
            if (reserving := self._room_to_reserve()) or self._room():
                self._start(poll, fed, reserving, began)
            self.line_up([], poll)
        return fed.started

    def _open_limits(self) -> set[Limit | None]:
        now = self._clock.estimate()
        return {limit for limit in self._limits if not self._openings.is_full(limit, now)}

    def _room_to_reserve(self) -> int:
        """The reserve is topped up in large batches, or it would gain nothing.

        Limited work cannot be reserved, and would starve if the reserve took each thread that came free.
        """
        if self._reserve is None or self._open_limits() != {None}:
            return 0
        size = self._reserve.size()
        return size if len(self._reserve) <= size // 2 else 0

    def _start(self, poll: PollContext, fed: Fed, reserving: int, began: float) -> None:
        free, closed = 0, self._limits - self._open_limits()

        def take(claims: Claims) -> None:
            nonlocal free
            free = self._room()  # Asked again: quick jobs have ended while the transaction began.
            claims.take(self._turns, min(free + reserving, BATCH), self._blocking, closed)
            claims.close()
            if self._reserve is not None:
                self._reserve.give_tickets(claims.executions[free:])

        claims = self._transact(take, poll)
        for fetch in claims.fetches:
            self._owners.learn(fetch)
        self._blocking = claims.blocked_lanes
        self._openings.found_full(claims.full, self._clock.estimate())
        if claims.blocked_lanes:
            self._openings.unblock_soon()
        fed.tried, fed.worked, fed.started = True, claims.made_progress, len(claims.executions)
        if at_once := claims.executions[:free]:
            self.runner.submit(at_once)
        if self._reserve is not None:
            self._reserve.add(claims.executions[free:], began)

    def _store_as_pending(self, poll: PollContext, fed: Fed) -> None:
        """A slot that has no run yet shows in no history."""
        began = self._clock.elapsed()
        if fed.worked and began < self._storing_rests_until:
            return
        now, overdue = self._clock.estimate(), []
        for work in self._unfired:
            if since := work.at if self.runner.shared_limit(work.lane) else self._full_since:
                if since + _PENDING_AFTER <= now:
                    overdue.append(work)
                else:
                    fed.look_again_at.append(since + _PENDING_AFTER)
        if overdue:
            self._storing_turns.line_up(overdue)
            claims = self._transact(lambda claims: claims.store_as_pending(self._storing_turns, BATCH), poll)
            fed.worked |= claims.made_progress
            self._unfired = []  # They are in other lanes now, which the next survey finds.
        self._storing_rests_until = self._clock.elapsed() + _STORING_REST * (self._clock.elapsed() - began)

    def _transact(self, take: Callable[[Claims], object], poll: PollContext) -> Claims:
        def work(unit: UnitOfWork) -> Claims:
            claims = Claims(unit, self.runner, poll)
            take(claims)
            return claims

        return self._transactions.run(work, as_of=poll.due_by if poll.is_ahead else None)

    def _room(self) -> int:
        reserved = len(self._reserve or ())  # Read first, since they move on to the runner.
        return max(0, min(self.runner.room(self._clock.estimate()) - reserved, BATCH))
