"""The dispatcher takes what is due to the runners: it polls, then fires and claims in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby

from django_chronis.db.clock import Clock, elapsed
from django_chronis.engine.claim import Claims
from django_chronis.engine.fairness import Turns, oldest_first, with_current_work
from django_chronis.engine.lease import Lease
from django_chronis.engine.pacing import Pacing
from django_chronis.engine.polling import DueWork, find_work
from django_chronis.models.lanes import LaneHead
from django_chronis.runners.completions import Completions
from django_chronis.runners.runner import Runner
from django_chronis.state.misfire import Coverage
from django_chronis.state.unit_of_work import Transactions, UnitOfWork

BATCH = 500
_FULL_FOR = timedelta(
    seconds=1
)  # A runner that has had no room for this long gets its due slots stored as pending runs.
_HEADS_SECONDS = 0.08


@dataclass(slots=True)
class Poll:
    worked: bool = False
    waiting: bool = False  # Something is due that could not be taken: no room, or locked by someone else.
    next_at: datetime | None = None


class Dispatcher:
    def __init__(
        self,
        transactions: Transactions,
        clock: Clock,
        lease: Lease,
        runners: Sequence[Runner],
        completions: Completions,
        pacing: Pacing,
    ) -> None:
        self._transactions, self._store, self._clock, self._lease = transactions, transactions.store, clock, lease
        self._completions, self._pacing = completions, pacing
        self._turns = {runner: Turns() for runner in runners}
        self._full_since: dict[Runner, datetime] = {}
        self._heads: Sequence[LaneHead] = ()
        self._heads_until = 0.0

    def poll(self, due_by: datetime, look_until: datetime, coverage: Coverage) -> Poll:
        """Take at most one batch for each runner."""
        heads, poll, later = self._read_heads(due_by), Poll(), []
        found = {each: find_work(self._store, heads, each.capabilities, due_by, look_until) for each in self._turns}
        self._pacing.polling(work_is_due=any(work.at <= due_by for each in found.values() for work in each))
        for runner, work in found.items():
            later += [each.at for each in work if each.at > due_by]
            if not (due := [each for each in work if each.at <= due_by]):
                self._full_since.pop(runner, None)
            elif self._dispatch(runner, due, due_by, coverage):
                poll.worked = True
            else:
                poll.waiting = True
                later += self._worth_another_look(runner)
        poll.next_at = min(later, default=None)
        return poll

    def _read_heads(self, due_by: datetime) -> Sequence[LaneHead]:
        """In a burst on one lane, the answer is the same batch after batch, so it is reused for a moment."""
        one_lane = self._pacing.in_burst and sum(head.at <= due_by for head in self._heads) == 1
        if not one_lane or elapsed() > self._heads_until:
            self._heads, self._heads_until = self._store.heads(), elapsed() + _HEADS_SECONDS
        return self._heads

    def _dispatch(self, runner: Runner, due: list[DueWork], due_by: datetime, coverage: Coverage) -> bool:
        # Outcomes that cannot be stored are a reason to start nothing more.
        if not self._lease.is_held() or len(self._completions) > max(2 * runner.capacity, BATCH):
            return False
        if self._room(runner):
            self._full_since.pop(runner, None)
        else:
            now = self._clock.estimate()
            if not runner.keeps_backlog or now - self._full_since.setdefault(runner, now) < _FULL_FOR:
                return False
            due = [work for work in due if not work.pending]
        if runner.takes_turns and coverage.since < due_by:
            due = with_current_work(due, coverage.since)
        due.sort(key=lambda work: -work.lane.priority)
        levels = [list(level) for _, level in groupby(due, lambda work: work.lane.priority)]
        return any(self._take(runner, level, due_by, coverage) for level in levels)

    def _take(self, runner: Runner, due: list[DueWork], due_by: datetime, coverage: Coverage) -> bool:
        share = self._turns[runner].share if runner.takes_turns else oldest_first

        def take(unit: UnitOfWork) -> Claims:
            claims = Claims(unit, runner, self._lease.id, due_by)
            if room := self._room(runner):  # Asked again: quick jobs have ended while the transaction began.
                share(due, room, partial(claims.take, coverage))
            else:
                share(due, BATCH, partial(claims.store_backlog, coverage))
            return claims

        claims = self._transactions.run(take)
        self._pacing.claimed(len(claims.executions))
        if claims.executions:
            runner.submit(claims.executions)
        return claims.made_progress

    def _room(self, runner: Runner) -> int:
        return max(0, min(runner.room(self._clock.estimate()), BATCH))

    def _worth_another_look(self, runner: Runner) -> list[datetime]:
        full_since, now = self._full_since.get(runner), self._clock.estimate()
        times = runner.opens_at(), full_since and full_since + _FULL_FOR
        return [at for at in times if at and at > now]
