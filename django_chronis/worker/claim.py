"""Claim: take runs that may start, and mark them as this worker's."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from django_chronis.db.clock import Clock
from django_chronis.execution.attempt import Execution
from django_chronis.execution.runner import Runner
from django_chronis.limits import Limit
from django_chronis.models import QueuePause, Run, Schedule
from django_chronis.models.call import Call, Definition
from django_chronis.models.lanes import Lane, parse_lane
from django_chronis.models.queue import pauses_over
from django_chronis.owners.owner_pause import park, paused_owners
from django_chronis.runs.lifecycle import start_attempt
from django_chronis.runs.places import QueueLimits
from django_chronis.runs.unique_keys import hold_successors
from django_chronis.runs.unit_of_work import UnitOfWork, with_definitions
from django_chronis.schedules import transitions
from django_chronis.schedules.coverage import Coverage
from django_chronis.schedules.integrity import fail_if_damaged, trigger_or_broken
from django_chronis.worker.admission import Admission, rank
from django_chronis.worker.due_work import DueWork, Found, Wanted, lock_due
from django_chronis.worker.expiry import expire_if_late
from django_chronis.worker.fairness import Fetch, Turns
from django_chronis.worker.fire import fire

BATCH_BYTES = 8 * 1024 * 1024
_ROUNDS = 3  # Of dealing out what was left of the room, because some lanes had less than their portion.
_BLOCKING_BATCH = 50

_Item = Schedule | tuple[Call, Run]
"""A locked schedule, still to be reconciled; or a locked run that stands alone."""


@dataclass(frozen=True)
class PollContext:
    """What holds for every transaction of one poll."""

    worker: str
    clock: Clock
    due_by: datetime
    coverage: Coverage
    queue_limits: QueueLimits
    due_since: datetime | None = None  # When the oldest of the work came due.
    knows_of_no_pause: bool = False  # Since then. A pause that has begun meanwhile makes its queries find nothing.
    is_ahead: bool = False  # `due_by` is still to come, and nothing may commit before it.


class Claims:
    """What one transaction takes for one runner. No lock here is waited for, so none can cause a deadlock."""

    def __init__(self, unit: UnitOfWork, runner: Runner, poll: PollContext) -> None:
        self._unit, self._runner, self._poll, self._served = unit, runner, poll, runner.capabilities
        self._rows, self._admission = unit.rows, Admission(unit, poll.queue_limits)
        self._seen: dict[DueWork, set[Any]] = {}  # It finds its own rows again, since they are still due.
        self._bytes_left = BATCH_BYTES
        self._contenders: dict[str, tuple[Definition, Run, Limit | None]] = {}  # The runs that want a lock, by id.
        self._locks_given_room: set[str] = set()
        self._moved_on = False
        self.executions: list[Execution] = []
        self.fetches: list[Fetch] = []
        self.blocked_lanes: set[Lane | None] = set()
        self.full: dict[Limit, datetime | None] = {}

    @property
    def made_progress(self) -> bool:
        return self._moved_on or bool(self.executions or self.blocked_lanes or self._unit.reports)

    @cached_property
    def _pauses(self) -> list[QueuePause]:
        """Each claim looks, in one way or the other, so that nothing is claimed once `pause_queue` has returned."""
        return (
            [] if self._poll.knows_of_no_pause else self._rows.queue_pauses(self._poll.due_since or self._poll.due_by)
        )

    def take(self, turns: Turns, room: int, blocking: set[Lane | None], closed: set[Limit | None]) -> None:
        """Start at most `room` runs, and none under the `closed` limits.

        In the lanes that are `blocking`, look past the runs that may have to wait.
        """
        rounds = 0
        while room > 0 and (rounds < _ROUNDS or not self.made_progress) and self._has_space():
            if not (portions := turns.deal(room, partial(self._room_under, closed, Counter()))):
                return
            rounds += 1
            asked = {work: max(n, _BLOCKING_BATCH) if work.lane in blocking else n for work, n in portions.items()}
            for work, items in self._lock(turns, asked).items():
                room -= (used := self.start(items, portions[work], self._runner.shared_limit(work.lane)))
                if items and not (used or self.made_progress):  # Another worker has the admission lock.
                    turns.drop(work)

    def store_as_pending(self, turns: Turns, most: int) -> None:
        """Turn due slots into pending runs, so that they are on record while they cannot start."""
        while not self.made_progress and (portions := turns.deal(most)):
            for items in self._lock(turns, portions).values():
                for schedule in items:
                    assert isinstance(schedule, Schedule)
                    transitions.reconcile(self._unit, schedule)

    def start(self, items: Iterable[_Item], room: int, limit: Limit | None = None) -> int:
        """Start as many of their runs as there is room for, and return how many.

        A run that was fired in this same transaction is thus first written as running, which saves a write.
        """
        used, unit, due_by = 0, self._unit, self._poll.due_by
        for item in items:
            if not isinstance(item, Schedule):
                if item[1].ready_at:  # Else this transaction has met it in another share of its lane.
                    used += self._offer(*item, limit, used < room)
                continue
            for run in transitions.line_up(unit, item):
                if run.ready_at and run.ready_at <= due_by and self._served.serves(item) and not self._is_held(run):
                    used += self._offer(item, run, limit, used < room)
            transitions.derive_state(unit, item)
        return used

    def close(self) -> None:
        """Give each lock to the best of the runs that want it, from whichever lane that came."""
        for definition, run, limit in sorted(self._contenders.values(), key=lambda each: _order(*each[:2])):
            has_room = run.lock in self._locks_given_room and (limit is None or self._admission.room(limit, 1) > 0)
            self._admit(definition, run, limit, has_room)
            if isinstance(definition, Schedule):
                transitions.derive_state(self._unit, definition)
        self.full = self._admission.save(self._poll.clock.estimate())

    def _has_space(self) -> bool:
        return self._bytes_left > 0 and not self._unit.is_full

    def _room_under(self, closed: set[Limit | None], dealt: Counter[Limit], limit: Limit, wanted: int) -> int:
        """Some may have been `dealt` to the same queue at a higher priority."""
        if limit in closed:
            return 0
        room = max(self._admission.room(limit, wanted + dealt[limit]) - dealt[limit], 0)
        dealt[limit] += room
        return room

    def _is_paused(self, lane: Lane | None) -> bool:
        return any(each.lasts(self._poll.due_by) for each in pauses_over(lane, self._pauses))

    def _is_held(self, run: Run) -> bool:
        """A schedule that was found for its manual run may have others, which its queue's pause holds."""
        return bool(self._pauses) and self._is_paused(parse_lane(run.lane or ""))

    def _offer(self, definition: Definition, run: Run, limit: Limit | None, has_room: bool) -> bool:
        """True if the run takes up room."""
        if run.expires_at and expire_if_late(self._unit, definition, run):
            return False
        if not (lock := run.lock):
            return self._admit(definition, run, limit, has_room)
        admission = self._admission
        if not admission.is_locked:
            return False
        self._contenders[run.id] = definition, run, limit
        if not has_room or lock in self._locks_given_room or admission.full_key(admission.keys(definition, run), run):
            return False
        self._locks_given_room.add(lock)
        return True

    def _admit(self, definition: Definition, run: Run, limit: Limit | None, has_room: bool) -> bool:
        admission = self._admission
        if (keys := admission.keys(definition, run)) and (key := admission.full_key(keys, run)):
            admission.block(definition, run, key)
            self.blocked_lanes.add(parse_lane(run.lane or ""))
            return False
        if has_room:
            admission.admit(limit, keys, run)
            start_attempt(run, self._poll.worker, self._unit.now, stoppable=self._runner.can_stop(definition, run))
            if isinstance(definition, Schedule):
                transitions.note_start(definition, run)
            self.executions.append(Execution(definition, run))
        return has_room

    def _lock(self, turns: Turns, asked: Mapping[DueWork, int]) -> dict[DueWork, list[_Item]]:
        """The next items of each work. Work that has no more loses its turns."""
        poll, wanted = self._poll, {}
        unpaused_since = poll.due_since if poll.knows_of_no_pause else None
        for work, count in asked.items():
            if self._pauses and self._is_paused(work.lane):
                turns.drop(work)
            else:
                seen = len(self._seen.setdefault(work, set()))
                # Twice as far each time, while all that it finds is somebody else's.
                wanted[work] = seen + (count if self.made_progress else max(count, seen))
        found = lock_due(self._unit.store, wanted, Wanted(poll.due_by, poll.is_ahead, unpaused_since))
        keys = {work: self._new_keys(work, found[work]) for work in wanted}
        runs = self._pending([key for work in keys if work.pending for key in keys[work]])
        fired = self._fired([key for work in keys if not work.pending for key in keys[work]])
        items = {}
        for work, own in keys.items():
            by_key: Mapping[Any, _Item] = runs if work.pending else fired
            items[work] = [by_key[key] for key in own if key in by_key]
            if not (is_full := len(found[work].rows) >= wanted[work]):
                turns.drop(work)
            owners = [(each if isinstance(each, Schedule) else each[0]).owner for each in items[work]]
            self.fetches.append(Fetch(work, owners, is_full, found[work].seconds))
        return items

    def _new_keys(self, work: DueWork, found: Found) -> list[Any]:
        """As many as this transaction has the bytes left to read."""
        seen, keys = self._seen[work], []
        for key, weight in found.rows:
            if key not in seen and self._bytes_left > 0:
                self._bytes_left -= weight
                keys.append(key)
        seen.update(keys)
        return keys

    def _pending(self, ids: list[str]) -> dict[str, _Item]:
        """By the id of the run. Those whose schedules somebody else holds are left out."""
        unit, items = self._unit, dict[str, _Item]()
        locked = with_definitions(unit, self._rows.read(Run, ids))
        owned = [run for _, run in locked if run.owner and run.schedule_id is None]
        if paused := paused_owners(unit, {run.owner for run in owned}):
            self._moved_on |= park(unit, owned, paused)
        if successors := hold_successors(unit.store, [run for _, run in locked], unit.now):
            self._moved_on, locked = True, [each for each in locked if each[1].id not in successors]
        for definition, run in locked:
            if isinstance(definition, Schedule):
                trigger_or_broken(unit, definition)
                items[run.id] = definition
            elif run.owner not in paused and not (run.options_json and fail_if_damaged(unit, definition, run)):
                items[run.id] = definition, run
        return items

    def _fired(self, ids: list[int]) -> dict[int, _Item]:
        """The schedules by id, with their due slots fired."""
        unit, poll = self._unit, self._poll
        schedules = unit.track_schedules(self._rows.read(Schedule, ids))
        fired = fire(unit, schedules, poll.due_by, poll.coverage, self._pauses)
        self._moved_on |= bool(fired)
        return {each.id: each for each in fired}


def _order(definition: Definition, run: Run) -> tuple[bool, int, datetime, int, str]:
    return not run.waits_for, rank(definition, run), run.due_since, run.schedule_id or 0, run.id
