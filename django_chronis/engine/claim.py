"""Claim: take runs that may start, and mark them as this worker's."""

from datetime import datetime

from django.db.models import Q

from django_chronis.db.rows import M
from django_chronis.engine.fire import fire
from django_chronis.engine.polling import DueWork
from django_chronis.executors.execution import Execution
from django_chronis.models import Run, Schedule
from django_chronis.runners.runner import Runner
from django_chronis.state import transitions
from django_chronis.state.integrity import trigger_or_broken
from django_chronis.state.misfire import Coverage
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.batches import BatchRows


class Claims:
    """What one transaction takes for one runner. No lock here is waited for, so none can cause a deadlock."""

    def __init__(self, unit: UnitOfWork, runner: Runner, worker: str, due_by: datetime) -> None:
        self._unit, self._runner, self._worker, self._due_by = unit, runner, worker, due_by
        self._rows, self._served = BatchRows(unit.store), runner.capabilities
        self._fired = False
        self.executions: list[Execution] = []

    @property
    def made_progress(self) -> bool:
        return self._fired or bool(self.executions or self._unit.reports)

    def take(self, coverage: Coverage, work: DueWork, room: int) -> int:
        """Start at most `room` runs of the work. Returns how many schedules or runs that took up."""
        if self._unit.is_full:
            return 0
        schedules = self._lock_pending(work, room) if work.pending else self._fire(coverage, work, room)
        return self.start(schedules, room) or min(len(schedules), 1)

    def store_backlog(self, coverage: Coverage, work: DueWork, limit: int) -> int:
        """Turn due slots into pending runs, so that they show in the history while the runner is full."""
        schedules = [] if work.pending or self._unit.is_full else self._fire(coverage, work, limit)
        self.start(schedules, 0)
        return len(schedules)

    def start(self, schedules: list[Schedule], room: int) -> int:
        """Reconcile the locked schedules, starting as many of their runs as there is room for.

        A run that was fired in this same transaction is thus first written as running, which saves a write.
        """
        unit, started = self._unit, 0
        for schedule in schedules:
            for run in transitions.line_up(unit, schedule):
                if run.ready_at and run.ready_at <= self._due_by and started < room and self._served.serves(schedule):
                    transitions.start_run(unit, schedule, run, self._worker, stoppable=self._runner.can_stop(schedule))
                    self.executions.append(Execution(schedule, run))
                    started += 1
            transitions.derive_state(unit, schedule)
        return started

    def _fire(self, coverage: Coverage, work: DueWork, limit: int) -> list[Schedule]:
        locked = self._unit.track_schedules(self._lock_due(Schedule, work, limit))
        fired = fire(self._unit, locked, self._due_by, coverage)
        self._fired |= bool(fired)
        return fired

    def _lock_pending(self, work: DueWork, limit: int) -> list[Schedule]:
        """Lock ready runs and their schedules, looking past the runs whose schedules somebody else holds."""
        unit, schedules, passed = self._unit, list[Schedule](), list[int]()
        while limit > 0:
            runs = self._lock_due(Run, work, limit, ~Q(schedule_id__in=passed) if passed else None)
            order = list(dict.fromkeys(run.schedule_id for run in runs))
            locked = {each.id: each for each in unit.track_schedules(self._rows.lock_free(order))}
            unit.runs.track([run for run in runs if run.schedule_id in locked])
            schedules += [locked[key] for key in order if key in locked]
            if len(locked) == len(order):
                break
            limit -= sum(run.schedule_id in locked for run in runs)
            passed += order
        unit.runs.load(schedules)
        for schedule in schedules:
            trigger_or_broken(unit, schedule)
        return schedules

    def _lock_due(self, model: type[M], work: DueWork, limit: int, also: Q | None = None) -> list[M]:
        if work.only is None and also is None:
            return self._rows.lock_due(model, work.lane, work.after, self._due_by, limit)
        store, column = self._unit.store, "ready_at" if work.pending else "due_at"
        times = {f"{column}__lte": self._due_by} | ({f"{column}__gt": work.after} if work.after else {})
        rows = store.all(model).filter(work.only or Q(lane=work.lane.text), also or Q(), **times)
        # The order is the index's own. Under any other, MariaDB would lock every due row.
        return self._rows.load(store.locking(rows.order_by(column), skip_locked=True)[:limit])
