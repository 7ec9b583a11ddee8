"""What a worker does now and then, beside polling. Each chore returns the seconds until it is due again."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django_chronis.engine.dispatcher import Dispatcher
from django_chronis.engine.prune import Pruned, prune
from django_chronis.engine.recover import mark_lost_workers, orphans
from django_chronis.executors.outcome import Outcome
from django_chronis.statuses import RunStatus

Chore = Callable[[], float]

_PRUNE_SECONDS = 3600
_PRUNE_REST_SECONDS = 0.05
_ENDED_WORKERS_KEPT = timedelta(days=1)
_STOPPED = Outcome(RunStatus.CANCELLED, reason="Stopped on request.")


class Maintenance:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._store, self._plan = dispatcher, dispatcher.store, dispatcher.plan
        self._often = min(dispatcher.lease.seconds / 3, 5)
        self._pruning: Iterator[Pruned] | None = None

    def all(self) -> list[Chore]:
        return [self.recover, self.declare, self.obey_stops, self.save_tallies, self.prune]

    def recover(self) -> float:
        dispatcher = self._dispatcher
        if not dispatcher.lease.may_judge_others():
            return min(self._often, 0.25)
        now = self._store.now()
        # Its own runs are left to the watchdog, even if its own lease has just lapsed.
        found = orphans(self._store, dispatcher.capabilities(), now)
        dispatcher.queue([completion for completion in found if completion.run.worker != dispatcher.lease.id])
        next_end = mark_lost_workers(self._store, now)
        return min(self._often, (next_end - now).total_seconds() + 0.01) if next_end else self._often

    def declare(self) -> float:
        if self._dispatcher.claiming and self._plan.sync_declarations():
            self._dispatcher.wake.set()
        return self._often

    def obey_stops(self) -> float:
        if executions := {each.run.id: each for each in self._dispatcher.executions() if each.run.stoppable}:
            asked = self._store.runs.running().filter(worker=self._dispatcher.lease.id, stop_requested=True)
            for run_id in executions.keys() & set(asked.values_list("id", flat=True)):
                executions[run_id].stop(_STOPPED)
        return 1

    def save_tallies(self) -> float:
        self._dispatcher.tallies.save()
        return self._often

    def prune(self) -> float:
        return _PRUNE_REST_SECONDS if self.prune_a_batch() else _PRUNE_SECONDS

    def prune_a_batch(self) -> bool:
        """False when the pass is over."""
        store, days = self._store, self._plan.settings.keep_days
        if self._pruning is None:
            gone = store.workers.filter(ended_at__lt=store.now() - _ENDED_WORKERS_KEPT)
            if gone.exists():
                store.atomically(lambda: store.delete(gone))
            self._pruning = iter(()) if days is None else prune(store, store.now() - timedelta(days=days))
        if next(self._pruning, None) is None:
            self._pruning = None
        return self._pruning is not None
