"""What a worker does now and then, beside polling. Each task returns the seconds until it is due again."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.execution.attempt import Execution
from django_chronis.execution.job_context import JobContext
from django_chronis.owners.erased_runs import erased_among
from django_chronis.runs.outcome import STOPPED
from django_chronis.runs.retention import Pruned, prune
from django_chronis.runs.totals import merge_totals
from django_chronis.schedules.coverage import prune_spans
from django_chronis.worker.engine import Engine
from django_chronis.worker.expiry import expire_waiting_runs
from django_chronis.worker.recovery import mark_lost_workers, orphans
from django_chronis.worker.slow_runs import flag_slow_runs

_PRUNE_SECONDS = 3600
_PRUNE_REST_SECONDS = 0.05
_ENDED_WORKERS_KEPT = timedelta(days=1)
_SPANS_KEPT = timedelta(hours=1)
_GRACE_SECONDS = 10  # For a job that looks at `run.stopping` to end by itself.


class Maintenance:
    """`due_by` is set for a worker that does only what is due by then."""

    def __init__(self, engine: Engine, due_by: datetime | None = None) -> None:
        self._due_by = due_by
        self._engine, self._store, self._lease = engine, engine.store, engine.lease
        self._often = min(engine.lease.seconds / 3, 5)
        tasks = (
            self.recover,
            self.sync_declarations,
            self.pass_on_stops,
            self.flag_slow_runs,
            self.expire,
            self.merge_totals,
            *((self.raise_alerts, self.fetch_heartbeat) if engine.config.alerts else ()),
        )
        self._due = dict.fromkeys(tasks, 0.0)
        self._merged_at: datetime | None = None

    def step(self) -> float:
        """Do the task that is due first. Returns the seconds to rest."""
        task = min(self._due, key=self._due.__getitem__)
        if (rest := self._due[task] - elapsed()) > 0:
            return rest
        self._due[task] = elapsed() + 1  # So that one which keeps failing lets the others by.
        self._due[task] = task() + elapsed()
        return 0

    def recover(self) -> float:
        if not self._lease.may_judge_others():
            return min(self._often, 0.25)
        now = self._store.now()
        found = orphans(self._store, self._engine.capabilities(), now)
        # Its own runs are left to the watchdog, even if its own lease has just lapsed.
        self._engine.completions.put(*(each for each in found if each.run.worker != self._lease.id))
        next_end = mark_lost_workers(self._store, now)
        return min(self._often, (next_end - now).total_seconds() + 0.01) if next_end else self._often

    def sync_declarations(self) -> float:
        if self._lease.is_polling and self._engine.config.sync_declarations():
            self._engine.pacing.poll_now.set()
        return self._often

    def pass_on_stops(self) -> float:
        pass_on_stops(self._store, self._lease.id, self._engine.executions())
        return 1

    def flag_slow_runs(self) -> float:
        if executions := self._engine.executions():
            flag_slow_runs(self._engine.transactions, self._lease.id, executions, self._store.now())
        return self._often

    def expire(self) -> float:
        return 0 if expire_waiting_runs(self._engine.transactions, self._store.now()) else self._often

    def raise_alerts(self) -> float:
        engine = self._engine
        assert engine.config.alerts is not None
        worked, next_at = engine.config.alerts.check(engine.transactions, self._due_by)
        if worked:
            engine.pacing.poll_now.set()
            return 0
        return min(self._often, max((next_at - self._store.now()).total_seconds(), 0)) if next_at else self._often

    def fetch_heartbeat(self) -> float:
        if (alerts := self._engine.config.alerts) and self._lease.is_polling:
            alerts.beat()
        return self._often

    def merge_totals(self) -> float:
        now = self._store.now()
        merge_totals(self._store, self._merged_at)
        self._merged_at = now
        return 6 * self._often


class Pruner:
    def __init__(self, store: Store, keep_days: float | None) -> None:
        self._store, self._keep_days = store, keep_days
        self._batches: Iterator[Pruned] | None = None

    def step(self) -> float:
        if self.prune_a_batch():
            return _PRUNE_REST_SECONDS
        self._store.disconnect()
        return _PRUNE_SECONDS

    def prune_a_batch(self) -> bool:
        """False when the pass is over."""
        store, days = self._store, self._keep_days
        if self._batches is None:
            gone = store.workers.filter(ended_at__lt=store.now() - _ENDED_WORKERS_KEPT)
            if gone.exists():
                store.atomically(lambda: store.delete(gone))
            prune_spans(store, store.now() - _SPANS_KEPT)
            self._batches = iter(()) if days is None else prune(store, store.now() - timedelta(days=days))
        if next(self._batches, None) is None:
            self._batches = None
        return self._batches is not None


def pass_on_stops(store: Store, worker: str, executions: list[Execution]) -> None:
    if jobs := {each.run.id: each for each in executions if not each.definition.is_rule}:
        asked = store.runs.running().filter(worker=worker, stop_requested=True)
        erased = erased_among(store, (each.run for each in jobs.values() if each.definition.owner is not None))
        for run_id in jobs.keys() & {*asked.values_list("id", flat=True), *erased}:
            _stop(jobs[run_id])


def _stop(execution: Execution) -> None:
    if isinstance(context := execution.context, JobContext):
        context.stop_requested = True
        context.stop_requested_at = context.stop_requested_at or elapsed()
        if context.watches_stopping and elapsed() - context.stop_requested_at < _GRACE_SECONDS:
            return
    if execution.run.stoppable:
        execution.stop(STOPPED)
