"""Claim: take runs that may start, and mark them as this worker's."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from django_chronis.db.clock import Clock
from django_chronis.engine.admission import Admission
from django_chronis.engine.fire import fire
from django_chronis.engine.owner_turns import Fetch
from django_chronis.engine.polling import DueWork, lock_due, lock_pending
from django_chronis.executors.execution import Execution
from django_chronis.limits import Limit
from django_chronis.models import Queue, Run, Schedule
from django_chronis.models.lanes import Lane, parse_lane
from django_chronis.runners.runner import Runner
from django_chronis.state import transitions
from django_chronis.state.coverage import Coverage
from django_chronis.state.integrity import trigger_or_broken
from django_chronis.state.limits import QueueLimits
from django_chronis.state.queue_pauses import follow_queue
from django_chronis.state.unit_of_work import UnitOfWork

# The schedules whose next slot's fate no other run's end can change.
_SETTLED = Q(open_runs=0, lock=None)


@dataclass(frozen=True)
class PollContext:
    """What holds for every transaction of one poll."""

    worker: str
    clock: Clock
    due_by: datetime
    coverage: Coverage
    queue_limits: QueueLimits
    any_pause: bool = False
    is_ahead: bool = False  # `due_by` is still to come, and nothing may commit before it.


class Claims:
    """What one transaction takes for one runner. No lock here is waited for, so none can cause a deadlock."""

    def __init__(self, unit: UnitOfWork, runner: Runner, poll: PollContext) -> None:
        self._unit, self._runner, self._poll, self._served = unit, runner, poll, runner.capabilities
        self._admission = Admission(unit, poll.queue_limits)
        self._queues: Sequence[Queue] = list(unit.store.all(Queue)) if poll.any_pause else ()
        self._contenders: dict[str, tuple[Schedule, Run, Limit | None]] = {}  # The runs that want a lock, by id.
        self._locks_given_room: set[str] = set()
        self._moved_on = False
        self.executions: list[Execution] = []
        self.fetches: list[Fetch] = []
        self.blocked_lanes: set[Lane | None] = set()
        self.full: dict[Limit, datetime | None] = {}

    @property
    def made_progress(self) -> bool:
        return self._moved_on or bool(self.executions or self.blocked_lanes or self._unit.reports)

    def take(self, work: DueWork, room: int, look_at: int = 0) -> int:
        """Start at most `room` runs of the work, from among the first `look_at`. Returns the room that this used."""
        limit = self._runner.shared_limit(work.lane)
        if self._unit.is_full or not (room := self._admission.room(limit, room) if limit else room):
            return 0
        schedules = self._lock(work, max(room, look_at))
        return self.start(schedules, room, limit) or min(len(schedules), 1)

    def store_as_pending(self, work: DueWork, most: int) -> int:
        """Turn due slots into pending runs, so that they are on record while they cannot start."""
        schedules = [] if self._unit.is_full else self._lock(work, most)
        for schedule in schedules:
            transitions.reconcile(self._unit, schedule)
        return len(schedules)

    def start(self, schedules: list[Schedule], room: int, limit: Limit | None = None) -> int:
        """Reconcile the locked schedules, starting as many of their runs as there is room for.

        A run that was fired in this same transaction is thus first written as running, which saves a write.
        """
        used = 0
        for schedule in schedules:
            for run in transitions.line_up(self._unit, schedule):
                if run.ready_at and run.ready_at <= self._poll.due_by and self._served.serves(schedule):
                    used += self._offer(schedule, run, limit, has_room=used < room)
            transitions.derive_state(self._unit, schedule)
        return used

    def close(self) -> None:
        """Give each lock to the best of the runs that want it, from whichever lane that came."""
        for job, run, limit in sorted(self._contenders.values(), key=lambda each: _order(*each[:2])):
            has_room = run.lock in self._locks_given_room and (limit is None or self._admission.room(limit, 1) > 0)
            self._admit(job, run, limit, has_room=has_room)
            transitions.derive_state(self._unit, job)
        self.full = self._admission.save(self._poll.clock.estimate())

    def _offer(self, schedule: Schedule, run: Run, limit: Limit | None, *, has_room: bool) -> bool:
        """True if the run takes up room."""
        if not (lock := run.lock):
            return self._admit(schedule, run, limit, has_room=has_room)
        if not self._admission.is_locked:
            return False
        self._contenders[run.id] = schedule, run, limit
        if (
            not has_room
            or lock in self._locks_given_room
            or self._admission.full_key(self._admission.keys(schedule, run), run)
        ):
            return False
        self._locks_given_room.add(lock)
        return True

    def _admit(self, schedule: Schedule, run: Run, limit: Limit | None, *, has_room: bool) -> bool:
        admission = self._admission
        if (keys := admission.keys(schedule, run)) and (key := admission.full_key(keys, run)):
            admission.block(schedule, run, key)
            self.blocked_lanes.add(parse_lane(schedule.lane))
            return False
        if has_room:
            admission.admit(limit, keys, run)
            transitions.start_run(
                self._unit, schedule, run, self._poll.worker, stoppable=self._runner.can_stop(schedule, run)
            )
            self.executions.append(Execution(schedule, run))
        return has_room

    def _lock(self, work: DueWork, most: int) -> list[Schedule]:
        """The work's next schedules, with their due slots fired. They are still to be reconciled."""
        unit, poll = self._unit, self._poll
        began = poll.clock.elapsed()
        if work.pending:
            schedules, owners = lock_pending(unit, work, poll.due_by, most)
        else:
            also = _SETTLED if poll.is_ahead else None
            schedules = unit.track_schedules(lock_due(unit.store, Schedule, work, poll.due_by, most, also))
            owners = [each.owner for each in schedules]
        self.fetches.append(Fetch(work, owners, len(owners) >= most, poll.clock.elapsed() - began))
        # One that was made while its queue was being paused, or by a process that does not know of the pause.
        held = [each for each in schedules if self._queues and follow_queue(unit, each, self._queues)]
        if work.pending:
            unit.runs.load(schedules)
            for schedule in schedules:
                trigger_or_broken(unit, schedule)
        else:
            schedules = fire(unit, schedules, poll.due_by, poll.coverage)
        self._moved_on |= bool(held or (schedules and not work.pending))
        return schedules + [each for each in held if each not in schedules]


def _order(job: Schedule, run: Run) -> tuple[bool, int, datetime, int]:
    return not run.waits_for, -job.priority, run.scheduled_for, job.id
