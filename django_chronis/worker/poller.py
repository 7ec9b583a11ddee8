"""The polling thread's step, and how long it rests between polls."""

import threading
from collections.abc import Callable
from datetime import datetime

from django_chronis.db.clock import elapsed
from django_chronis.timing.backoff import backoff
from django_chronis.worker.database_mark import why_refused
from django_chronis.worker.dispatcher import Poll
from django_chronis.worker.engine import Engine

_SHORTEST_REST = 0.005
_REST_WHEN_ONCE = 0.02
_OTHERS_SECONDS = 1
_AHEAD_SECONDS = 0.05
_IDLE_SECONDS = 0.2
_ENVIRONMENT_SECONDS = 5


class Poller:
    """Calls `done` when there is no more to do: all that was due by `due_by`, or all that its stream will take.

    Calls `refused`, and polls no more, if the database has become another environment's, as by a restore.
    """

    def __init__(
        self, engine: Engine, due_by: datetime | None, done: Callable[[], object], refused: Callable[[str], object]
    ) -> None:
        self._engine, self._due_by, self._done, self._refused = engine, due_by, done, refused
        self._environment_checked_at = elapsed()
        self._polling = threading.Lock()
        self._stopped = False
        self._last_poll_ended = True
        self._fruitless = 0
        self._worked_at = elapsed()

    def stop(self) -> None:
        self._stopped = True

    @property
    def is_polling(self) -> bool:
        return self._polling.locked()

    def step(self) -> float | None:
        engine = self._engine
        with self._polling:
            if not self._last_poll_ended or elapsed() - self._environment_checked_at > _ENVIRONMENT_SECONDS:
                self._check_environment()
            if not self._last_poll_ended:
                engine.release_unacknowledged_claims()
                self._last_poll_ended = True
            if self._stopped:
                return None
            # Read first: a run that ends during the poll can release another.
            was_idle = self._due_by is not None and engine.is_idle()
            self._last_poll_ended = False
            poll = engine.poll(self._due_by, ahead=self._ahead())
            self._last_poll_ended = True
        stream = engine.config.stream
        if (stream and stream.is_spent and not engine.config.runs_jobs) or (was_idle and not self._expects_more(poll)):
            self._done()
        return self._rest(poll)

    def _ahead(self) -> float:
        """How early it may claim slots. That holds their locks and this thread, so only an idle worker does it."""
        is_idle = self._due_by is None and elapsed() - self._worked_at > _IDLE_SECONDS
        return _AHEAD_SECONDS if is_idle and not self._engine.store.dialect.single_writer else 0

    def _check_environment(self) -> None:
        if refusal := why_refused(self._engine.store, self._engine.config.settings.environment):
            self.stop()
            self._refused(refusal)
        self._environment_checked_at = elapsed()

    def _expects_more(self, poll: Poll) -> bool:
        """Due work that is only held by a rate will come. What others have locked is theirs, after a moment."""
        held_by_rate = any(runner.is_held_by_rate() for runner in self._engine.runners)
        return poll.worked or (poll.waiting and (held_by_rate or elapsed() - self._worked_at < _OTHERS_SECONDS))

    def _rest(self, poll: Poll) -> float:
        if poll.worked:
            self._fruitless, self._worked_at = 0, elapsed()
            return 0
        rest = self._engine.config.settings.poll_interval
        self._fruitless = self._fruitless + 1 if poll.waiting else 0
        if poll.waiting:
            rest = min(rest, backoff(_SHORTEST_REST, self._fruitless))
        if self._due_by is not None:
            return min(rest, _REST_WHEN_ONCE)
        if poll.next_at:
            left = (poll.next_at - self._engine.clock.estimate()).total_seconds()
            rest = min(rest, left - _AHEAD_SECONDS if left > _AHEAD_SECONDS else left)
        return max(rest, 0)
