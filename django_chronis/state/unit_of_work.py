"""The reads and writes of one transaction, kept to a fixed number of queries however many rows it has."""

import json
import random
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from django_chronis.db.rows import M, new_row
from django_chronis.models import Change, Run, Schedule
from django_chronis.models.run import run_ids
from django_chronis.state.overlap import assign_turns, status_of
from django_chronis.statuses import ENDED, RunStatus
from django_chronis.store.store import Store
from django_chronis.timing import Trigger
from django_chronis.timing.lateness import Passed

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Report:
    """Something to tell of once the transaction is over. With no run: the schedule was found broken."""

    schedule: Schedule
    run: Run | None
    exception: BaseException | None = None


class UnitOfWork:
    """Change the rows that it has loaded or made, then `save`: only the columns that changed are written."""

    def __init__(self, store: Store, now: datetime) -> None:
        self.store = store
        self.now = now
        self.reports: list[Report] = []
        self.readied = False  # Whether some run became claimable.
        self._run_ids = run_ids()
        self._stamp = secrets.randbits(62)
        self._before: dict[type[Model], list[tuple[Any, dict[str, Any]]]] = defaultdict(list)
        self._new: dict[type[Model], list[Any]] = defaultdict(list)
        self._runs: dict[int, dict[str, Run]] = defaultdict(dict)
        self._complete: set[int] = set()

    def lock(self, schedules: QuerySet[Schedule], *, skip_locked: bool = False) -> list[Schedule]:
        return self.watch(self.store.load(self.store.locking(schedules, skip_locked=skip_locked)))

    def watch(self, rows: list[M]) -> list[M]:
        if rows:
            self._before[rows[0]._meta.concrete_model or Model] += [(row, row.__dict__.copy()) for row in rows]
        return rows

    def watch_runs(self, runs: list[Run]) -> None:
        for run in self.watch(runs):
            self._runs[run.schedule_id][run.id] = run

    def load_unfinished(self, schedules: Iterable[Schedule]) -> None:
        """Read, in one query, those unfinished runs of the schedules that this ledger has not seen yet."""
        wanted = [each.id for each in schedules if each.open_runs and each.open_runs > len(self._open(each))]
        if wanted := [key for key in wanted if key not in self._complete]:
            self._complete.update(wanted)
            found = self.store.load(self.store.runs.unfinished_of(wanted))
            self.watch_runs([run for run in found if run.id not in self._runs[run.schedule_id]])

    def unfinished(self, schedule: Schedule) -> list[Run]:
        """Oldest first."""
        if not schedule.open_runs:
            return []
        runs = self._open(schedule)
        if schedule.open_runs > len(runs):
            self.load_unfinished([schedule])
            runs = self._open(schedule)
        return runs if len(runs) == 1 else sorted(runs, key=lambda run: run.sequence)

    def _open(self, schedule: Schedule) -> list[Run]:
        return [run for run in self._runs[schedule.id].values() if run.finished_at is None]

    def add(self, model: type[M], **values: Any) -> M:
        row = new_row(model, self.store.alias, **values)
        self._new[model].append(row)
        return row

    def open_run(self, schedule: Schedule, slot: datetime, **values: Any) -> Run:
        """A pending run. `settle` decides whether it may be claimed yet."""
        schedule.last_sequence += 1
        if not schedule.open_runs:
            schedule.open_from = schedule.last_sequence
        schedule.open_runs += 1
        run = self.add(
            Run,
            id=next(self._run_ids),
            schedule_id=schedule.id,
            sequence=schedule.last_sequence,
            scheduled_for=slot,
            due_at=min(slot, self.now),
            created_at=self.now,
            **values,
        )
        self._runs[schedule.id][run.id] = run
        return run

    def pass_over(self, schedule: Schedule, slots: Passed, status: RunStatus, reason: str) -> None:
        """Record slots that did not run."""
        last = slots.last if slots.count > 1 else None
        run = self.open_run(schedule, slots.first, slots=slots.count, last_slot=last, reason=reason)
        self.end_run(schedule, run, status)

    def start_run(self, schedule: Schedule, run: Run, worker: str, *, stoppable: bool) -> None:
        run.status, run.worker, run.stoppable = RunStatus.RUNNING.value, worker, stoppable
        run.attempt += 1
        run.ready_at = None
        run.started_at = schedule.last_run_at = self.now
        schedule.active_runs += 1

    def end_run(
        self,
        schedule: Schedule,
        run: Run,
        status: RunStatus,
        *,
        at: datetime | None = None,
        exception: BaseException | None = None,
    ) -> None:
        run.status, run.finished_at, run.ready_at = status.value, at or self.now, None
        schedule.open_runs -= 1
        if status != RunStatus.CANCELLED or run.attempt:
            schedule.last_run_status = status.value
        self.reports.append(Report(schedule, run, exception))

    def record_change(
        self, schedule: Schedule, action: str, door: str, actor: str | None = None, **detail: Any
    ) -> None:
        given = {key: value for key, value in detail.items() if value is not None}
        text = json.dumps(given, default=datetime.isoformat) if given else "{}"
        self.add(
            Change,
            schedule_id=schedule.id,
            at=self.now,
            action=action,
            door=door,
            actor=actor,
            detail_json=text,
        )

    def insert(self, schedule: Schedule) -> None:
        """Store a new schedule at once, for the sake of its key, with the Change that was noted last: its creation."""
        self.store.insert_schedule(schedule, self._new[Change].pop())

    def set_next_slot(self, schedule: Schedule, slot: datetime | None, trigger: Trigger | None = None) -> None:
        """Set the next slot. With the trigger, draw its jitter too, which never reaches the slot after."""
        schedule.next_slot = schedule.due_at = slot = schedule.within_bounds(slot)
        if slot and trigger and schedule.jitter:
            following = None if schedule.is_one_shot else trigger.next_after(slot)
            most = min(schedule.jitter, (following - slot).total_seconds()) if following else schedule.jitter
            schedule.due_at = slot + timedelta(seconds=random.random() * most)

    def reconcile(self, schedule: Schedule) -> None:
        """Bring what is derived into line: which runs may be claimed, when a worker must look, the status."""
        self.take_turns(schedule)
        self.derive_status(schedule)

    def take_turns(self, schedule: Schedule) -> list[Run]:
        """The first half of `settle`. Returns the unfinished runs."""
        runs = self.unfinished(schedule)
        schedule.open_runs = len(runs)
        if runs:
            schedule.open_from = runs[0].sequence
            assign_turns(schedule, runs)
        return runs

    def derive_status(self, schedule: Schedule) -> None:
        """The second half of `settle`."""
        schedule.stamp = self._stamp
        status = status_of(schedule)
        if status != schedule.status:
            schedule.status = status.value
        if status in ENDED:
            schedule.ended_at = schedule.ended_at or self.now
            schedule.due_at = None
            return
        schedule.ended_at = None
        if schedule.is_set_aside or schedule.held:
            schedule.due_at = None
        elif schedule.paused_at:
            schedule.due_at = schedule.paused_until
        elif schedule.next_slot is None or schedule.due_at is None:
            schedule.due_at = schedule.next_slot

    def save(self) -> None:
        self.readied = any(run.ready_at for runs in self._runs.values() for run in runs.values())
        for watched in self._before.values():
            changed = [(row, before) for row, before in watched if row.__dict__ != before]
            self.store.update([row for row, _ in changed], _changed_columns(changed))
        for rows in self._new.values():
            self.store.insert(rows)
        self._before.clear()
        self._new.clear()


def _changed_columns(changed: list[tuple[Model, dict[str, Any]]]) -> list[str]:
    names: list[str] = []
    for row, before in changed:
        after = row.__dict__
        # The rows of a batch mostly change alike, and comparing whole dicts is far faster than comparing items.
        for name in names:
            before[name] = after[name]
        if after != before:
            names += [name for name, old in before.items() if after[name] != old]
    return sorted(names)


def transact(
    store: Store, work: Callable[[UnitOfWork], T], *, now: datetime | None = None, savepoint: bool = True
) -> tuple[T, UnitOfWork]:
    """Do `work` and save it in one transaction. After a deadlock it is done again, on a new ledger."""

    def attempt() -> tuple[T, UnitOfWork]:
        unit = UnitOfWork(store, now or store.now())
        result = work(unit)
        unit.save()
        return result, unit

    return store.atomically(attempt, savepoint=savepoint)
