"""The dispatcher polls: one query finds what is due, and each runner's feeder takes a batch of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from django_chronis.db.clock import Clock, elapsed
from django_chronis.engine.claim import PollContext
from django_chronis.engine.feeder import BATCH, Feeder
from django_chronis.engine.lease import Lease
from django_chronis.engine.openings import Openings
from django_chronis.engine.pacing import Pacing
from django_chronis.engine.polling import DueWork, find_work
from django_chronis.engine.unblock import unblock
from django_chronis.models import Queue
from django_chronis.runners.completions import Completions
from django_chronis.state import queue_pauses
from django_chronis.state.coverage import Coverage
from django_chronis.state.unit_of_work import Transactions
from django_chronis.store.store import Survey

_SURVEY_SECONDS = 0.08


@dataclass(slots=True)
class Poll:
    worked: bool = False
    waiting: bool = False  # Something is due that could not be taken: no room, or locked by someone else.
    next_at: datetime | None = None

    def look_again(self, now: datetime, *times: datetime | None) -> None:
        self.next_at = min((at for at in (self.next_at, *times) if at and at > now), default=None)


class Dispatcher:
    def __init__(
        self,
        transactions: Transactions,
        lease: Lease,
        feeders: Sequence[Feeder],
        completions: Completions,
        pacing: Pacing,
        openings: Openings,
    ) -> None:
        self._transactions, self._store, self._lease = transactions, transactions.store, lease
        self._clock: Clock = transactions.clock
        self._completions, self._pacing, self._openings = completions, pacing, openings
        self._feeders = feeders
        self._survey: Survey | None = None
        self._survey_until = 0.0

    def poll(self, due_by: datetime, look_until: datetime, coverage: Coverage, ahead: float = 0) -> Poll:
        """Take at most one batch for each runner: of what is due or, if nothing is, will be within `ahead` seconds."""
        survey, poll = self._read_survey(due_by), Poll()
        if survey.any_pause:
            self._end_queue_pauses(poll, due_by)
        if survey.any_blocked and self._openings.should_unblock(self._clock.estimate()):
            self._unblock(poll, due_by)
        limits = self._openings.queue_limits
        context = PollContext(self._lease.id, self._clock, due_by, coverage, limits, survey.any_pause)
        found = [
            find_work(self._store, survey.heads, each.runner.capabilities, due_by, look_until) for each in self._feeders
        ]
        poll.look_again(due_by, *(work.at for each in found for work in each))
        due = {
            feeder: [work for work in each if work.at <= due_by]
            for feeder, each in zip(self._feeders, found, strict=True)
        }
        startable = {feeder for feeder, each in due.items() if not all(map(feeder.is_limited_now, each))}
        self._pacing.polling(work_is_due=bool(startable))
        for feeder, work in due.items():
            fed = feeder.feed(work if self._may_take(feeder) else [], context)
            if fed.tried:
                self._pacing.claimed(fed.started)
            poll.worked |= fed.worked
            poll.waiting |= feeder in startable and not fed.worked
            poll.look_again(due_by, *fed.look_again_at)
        if poll.next_at and not (poll.worked or poll.waiting) and (poll.next_at - due_by).total_seconds() <= ahead:
            poll.worked = self._feed_ahead(found, replace(context, due_by=poll.next_at, is_ahead=True))
        return poll

    def _may_take(self, feeder: Feeder) -> bool:
        """Outcomes that cannot be stored are a reason to start nothing more."""
        return self._lease.is_held() and len(self._completions) <= 2 * max(feeder.runner.capacity, BATCH)

    def _feed_ahead(self, found: list[list[DueWork]], context: PollContext) -> bool:
        """For one runner only, since it takes until the work is due."""
        for feeder, each in zip(self._feeders, found, strict=True):
            if (coming := [work for work in each if work.at == context.due_by]) and self._may_take(feeder):
                self._pacing.claimed(started := feeder.feed_ahead(coming, context))
                return started > 0
        return False

    def _read_survey(self, due_by: datetime) -> Survey:
        """In a burst on one lane, the answer is the same batch after batch, so it is reused for a moment."""
        last = self._survey if self._pacing.in_burst and elapsed() < self._survey_until else None
        if last is None or sum(head.at <= due_by for head in last.heads) != 1:
            last = self._survey = self._store.survey()
            self._survey_until = elapsed() + _SURVEY_SECONDS
        return last

    def _end_queue_pauses(self, poll: Poll, due_by: datetime) -> None:
        queues = list(self._store.all(Queue))
        poll.look_again(due_by, *(each.paused_until for each in queues))
        for queue in queues:
            if not queue.is_paused(due_by):
                poll.worked |= self._transactions.run(partial(queue_pauses.release_batch, name=queue.name)) is not None

    def _unblock(self, poll: Poll, due_by: datetime) -> None:
        changed = self._transactions.run(lambda unit: unblock(unit, self._openings.queue_limits, due_by))
        if changed is not False:
            self._openings.unblock_soon()
        poll.worked |= bool(changed)
        poll.waiting |= changed is None
