"""The dispatcher polls: one query finds what is due, and each runner's feeder takes a batch of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django_chronis.db.clock import Clock
from django_chronis.db.store import JUST_ENDED, Survey
from django_chronis.execution.completions import Completions
from django_chronis.models.lanes import Lane
from django_chronis.runs.unit_of_work import Transactions
from django_chronis.schedules.coverage import Coverage
from django_chronis.worker.admission import Openings, unblock
from django_chronis.worker.claim import PollContext
from django_chronis.worker.due_work import DueWork, find_work
from django_chronis.worker.feeder import BATCH, Fed, Feeder
from django_chronis.worker.lease import Lease
from django_chronis.worker.pacing import Pacing
from django_chronis.workflows.children import tend_children

_SURVEY_USE = 10
_LONGEST_SURVEY_USE = 0.5  # Seconds.
_TENDING_REST = 30
_MOST_WAITING_BYTES = 16 * 1024 * 1024


@dataclass(slots=True)
class Poll:
    tried: bool = False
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
        is_held_back: Callable[[Lane], bool],
    ) -> None:
        self._transactions, self._store, self._lease = transactions, transactions.store, lease
        self._clock: Clock = transactions.clock
        self._completions, self._pacing, self._openings = completions, pacing, openings
        self._feeders, self._is_held_back = feeders, is_held_back
        self._survey, self._survey_until = Survey([], [], False), 0.0
        self._holds_back, self._tend_after = False, 0.0
        self._due_since: datetime | None = None
        self._next_at: datetime | None = None
        self._coming: list[list[DueWork]] = []  # For each feeder, the work that is due at `_next_at`.

    def poll(self, due_by: datetime, look_until: datetime, coverage: Coverage, ahead: float = 0) -> Poll:
        """Take at most one batch for each runner: of what is due or, if nothing is, will be within `ahead` seconds."""
        context = PollContext(self._lease.id, self._clock, due_by, coverage, self._openings.queue_limits)
        if self._clock.elapsed() < self._survey_until and any(each.has_startable() for each in self._feeders):
            poll = self._feed(context)
            if poll.worked or not poll.tried:
                return poll
        self._line_up(context, look_until)
        poll = self._feed(context)
        if poll.next_at and not (poll.worked or poll.waiting) and (poll.next_at - due_by).total_seconds() <= ahead:
            poll.worked = self._feed_ahead(replace(context, due_by=poll.next_at, is_ahead=True))
        return poll

    def _line_up(self, context: PollContext, look_until: datetime) -> None:
        """A survey costs in proportion to the lanes, so under load it is used for several times as long as it took."""
        began, now = self._clock.elapsed(), context.due_by
        self._survey_until = 0
        survey = self._survey = self._store.survey(now)
        heads = [head for head in survey.heads if not (survey.pauses and survey.is_paused(head.lane, now))]
        unpaused, heads = len(heads), [head for head in heads if not self._is_held_back(head.lane)]
        self._holds_back = len(heads) < unpaused
        found = [find_work(self._store, heads, each.runner.capabilities, now, look_until) for each in self._feeders]
        times = [work.at for each in found for work in each]
        ends = (each.paused_until for each in survey.pauses if each.paused_until)
        self._due_since, self._next_at = (
            min(times, default=None),
            min((at for at in (*times, *ends) if at > now), default=None),
        )
        self._coming = [[work for work in each if work.at == self._next_at] for each in found]
        for feeder, works in zip(self._feeders, found, strict=True):
            feeder.line_up([work for work in works if work.at <= now], context)
        ended = self._clock.elapsed()
        self._survey_until = ended + min(_SURVEY_USE * (ended - began), _LONGEST_SURVEY_USE)

    def _feed(self, context: PollContext) -> Poll:
        poll, now = Poll(waiting=self._holds_back), context.due_by
        poll.look_again(now, self._next_at)
        is_recent = self._due_since is not None and self._due_since >= now - JUST_ENDED
        context = replace(context, due_since=self._due_since, knows_of_no_pause=is_recent and not self._survey.pauses)
        if self._survey.any_blocked and self._openings.should_unblock(self._clock.estimate()):
            self._unblock(poll, now)
        if self._survey.any_child_notes and not self._tending_can_wait() and self._tend_children(poll):
            return poll
        startable = [feeder for feeder in self._feeders if feeder.has_startable()]
        self._pacing.polling(work_is_due=bool(startable))
        for feeder in self._feeders:
            fed = feeder.feed(context) if self._may_take(feeder) else Fed()
            if fed.tried:
                self._pacing.claimed(fed.started)
            poll.tried |= fed.tried
            poll.worked |= fed.worked
            poll.waiting |= feeder in startable and not fed.worked
            poll.look_again(now, *fed.look_again_at)
        return poll

    def _may_take(self, feeder: Feeder) -> bool:
        """Outcomes that cannot be stored are a reason to start nothing more."""
        waiting = self._completions
        is_few = len(waiting) <= 2 * max(feeder.runner.capacity, BATCH) and waiting.weight <= _MOST_WAITING_BYTES
        return is_few and self._lease.is_held()

    def _feed_ahead(self, context: PollContext) -> bool:
        """For one runner only, since it takes until the work is due."""
        for feeder, coming in zip(self._feeders, self._coming, strict=True):
            if coming and self._next_at == context.due_by and self._may_take(feeder):
                self._pacing.claimed(started := feeder.feed_ahead(coming, context))
                return started > 0
        return False

    def _tending_can_wait(self) -> bool:
        """While there is work to start, counting children after each batch would cost a tenth of a gather's time."""
        return self._clock.elapsed() < self._tend_after and any(each.has_startable() for each in self._feeders)

    def _tend_children(self, poll: Poll) -> bool:
        """True while children are being stopped, so that none of them is started meanwhile."""
        self._survey = self._survey._replace(any_child_notes=False)
        began = self._clock.elapsed()
        tended = self._transactions.run(tend_children)
        ended, only_counted = self._clock.elapsed(), not (tended.has_more or tended.has_readied or tended.has_stopped)
        self._tend_after = ended + min(_TENDING_REST * (ended - began), _LONGEST_SURVEY_USE) if only_counted else 0
        if tended.has_more or tended.has_readied:
            self._survey_until = 0
        poll.worked |= tended.has_worked
        poll.waiting |= tended.has_more
        return tended.has_stopped

    def _unblock(self, poll: Poll, due_by: datetime) -> None:
        limits = self._openings.queue_limits
        changed = self._transactions.run(lambda unit: unblock(unit, limits, self._survey.pauses, due_by))
        if changed is not False:
            self._openings.unblock_soon()
        if changed:
            self._survey_until = 0
        poll.worked |= bool(changed)
        poll.waiting |= changed is None
