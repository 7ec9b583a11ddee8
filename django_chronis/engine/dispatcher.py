"""One turn of the engine: fire and claim what is due, then store what has landed. It starts no loop."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial, reduce

from django_chronis.conf import Settings
from django_chronis.db.clock import elapsed
from django_chronis.engine.claim import claim, lock_pending
from django_chronis.engine.due_work import DueWork, Heads
from django_chronis.engine.finish import Completion, finish
from django_chronis.engine.fire import fire
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import NOT_BEGUN, Outcome
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.models.capabilities import Capabilities
from django_chronis.runners.runner import Runner, Tower
from django_chronis.state.notify import Callbacks, Notifier
from django_chronis.state.totals import Tallies
from django_chronis.state.unit_of_work import UnitOfWork, transact
from django_chronis.statuses import RunStatus
from django_chronis.store.store import Store
from django_chronis.worker.lease import Lease
from django_chronis.worker.watchdog import Watchdog

BATCH = 500
_FULL_SECONDS = 1  # A station that has had no room for this long gets its due slots fired as pending runs.
_OTHERS_SECONDS = 0.25
_HEADS_SECONDS = 0.08
_GATHER_SECONDS = 0.05
_BURST = 10
_END_OF_TIME = datetime.fromisoformat("9000-01-01T00:00:00Z")


@dataclass(frozen=True)
class WorkerConfig:
    """All that sets one worker apart from another."""

    store: Store
    settings: Settings
    runners: Sequence[Runner]
    callbacks: Callbacks = field(default_factory=Callbacks)
    declarations: Callable[[], dict[str, str]] = dict
    sync_declarations: Callable[[], object] = lambda: None
    present: datetime | None = None  # Stands for now in everything but the lease.


@dataclass(slots=True)
class Poll:
    worked: bool = False
    waiting: bool = False  # Something is due that could not be taken: no room, or locked by someone else.
    next_at: datetime | None = None


class Dispatcher:
    def __init__(self, plan: WorkerConfig, *, inline: bool) -> None:
        self.plan, self.store, self._inline = plan, plan.store, inline
        self.lease = Lease(plan.store, plan.settings, self.capabilities)
        self.notifier = Notifier(plan.callbacks, plan.settings.concurrency, inline=inline)
        self.tallies = Tallies(plan.store)
        self.watchdog = Watchdog(self.executions, self._lease_is_held)
        self.completions: deque[Completion] = deque()
        self.landed = threading.Event()
        self.wake = threading.Event()
        self._lull = threading.Event()
        self.claiming = True
        self._others: list[tuple[Capabilities, datetime]] = []
        self._others_read = float("-inf")
        self._last_heads: Heads = ()
        self._heads_read = float("-inf")
        self._bursting = self._needs_room = False
        self._offered: tuple[str, ...] | None = None
        for runner in plan.runners:
            runner.tower = Tower(plan.store, inline, self._lease_is_held, self._land)

    def capabilities(self) -> Capabilities:
        declared = Capabilities(declarations=self.plan.declarations())
        return reduce(lambda capabilities, runner: runner.add_to(capabilities), self.plan.runners, declared)

    def executions(self) -> list[Execution]:
        return [execution for runner in self.plan.runners for execution in runner.executions.copy()]

    def _lease_is_held(self) -> bool:
        return self._inline or self.lease.is_held()

    def poll(self, due_by: datetime | None = None) -> Poll:
        """Take at most one batch for each station."""
        now = self.plan.present or self.store.now()
        due_by = due_by or now
        heads = self._heads()
        since = self._polling_since(due_by)
        look_until = due_by + timedelta(seconds=self.plan.settings.poll_interval)
        poll = Poll()
        self._needs_room = False
        for runner in self.plan.runners:
            wants = runner.wants(heads, due_by, look_until if self.store.clock.manual is None else _END_OF_TIME)
            due = sorted((want for want in wants if want.at <= due_by), key=lambda want: (-want.priority, want.at))
            later = [want.at for want in wants if want.at > due_by]
            if any(self._take(runner, want, due_by, since) for want in due):
                poll.worked = True
            elif due and (opens_at := runner.opens_at()):
                later.append(opens_at)
                poll.waiting = True
            else:
                poll.waiting |= bool(due)
            poll.next_at = min(filter(None, [poll.next_at, *later]), default=None)
        if self._bursting and (poll.worked or poll.waiting) and not self._inline:
            self._lull.clear()
        else:
            self._lull.set()
        if self._lull.is_set() or sum(at <= due_by for _, _, at in heads) != 1:
            self._heads_read = float("-inf")
        return poll

    def _heads(self) -> Heads:
        """In a burst on one lane, the answer is the same batch after batch, so it is reused for a moment."""
        if elapsed() - self._heads_read > _HEADS_SECONDS:
            self._last_heads, self._heads_read = self.store.heads(), elapsed()
        return self._last_heads

    def _polling_since(self, due_by: datetime) -> datetime:
        registry = self.plan.callbacks.registry
        functions = tuple(registry.functions.by_name) if registry else ()
        # A function that is registered late was not being polled for.
        grew, self._offered = self._offered not in (None, functions), functions
        since = self.lease.polled(self.store.clock.estimate(), after_break=grew)
        return self.plan.present or min(since, due_by)

    def _take(self, runner: Runner, want: DueWork, due_by: datetime, since: datetime) -> bool:
        if not (self.claiming and self._lease_is_held()):
            return False
        self._needs_room = True
        # Results that cannot be stored are a reason to start nothing more.
        clogged = len(self.completions) > max(2 * runner.capacity, BATCH)
        if not clogged and self._room(runner):
            runner.full_since = None
        else:
            runner.full_since = runner.full_since or elapsed()
            patient = not self._inline and elapsed() - runner.full_since < _FULL_SECONDS
            if want.pending or clogged or patient or not runner.keeps_backlog:
                return False

        def work(unit: UnitOfWork) -> tuple[list[Schedule], list[Execution]]:
            room = self._room(runner)  # Asked again: quick jobs have ended while the transaction began.
            if want.pending:
                schedules = lock_pending(unit, want, room, due_by)
            else:
                schedules = fire(unit, want, room or BATCH, due_by, partial(self._watched, since))
            return schedules, claim(unit, schedules, room, due_by, self.lease.id, runner.stoppable)

        (schedules, executions), unit = transact(self.store, work, now=self.plan.present)
        self._bursting = len(executions) >= _BURST
        self.launch(runner, executions, unit)
        return bool(executions or unit.reports or (schedules and not want.pending))

    def _room(self, runner: Runner) -> int:
        return max(0, min(runner.room(self.store.clock.estimate()), BATCH))

    def launch(self, runner: Runner, executions: list[Execution], unit: UnitOfWork) -> None:
        runner.executions.update(executions)
        self.watchdog.watch(executions)
        self._report(unit)
        if executions:
            runner.launch(executions)

    def _watched(self, since: datetime, schedule: Schedule, by_anyone: bool) -> datetime:
        if not by_anyone or self.plan.present:
            return since
        if elapsed() - self._others_read > _OTHERS_SECONDS:
            now = self.store.now()
            workers = self.store.workers.live(now).exclude(id=self.lease.id)
            polling = [each for each in workers if each.is_polling(now)]
            self._others = [(each.capabilities, each.polling_since) for each in polling if each.polling_since]
            self._others_read = elapsed()
        return min(
            [since, *(start for capabilities, start in self._others if start < since and capabilities.serves(schedule))]
        )

    def _land(self, runner: Runner, execution: Execution, outcome: Outcome) -> None:
        if outcome.status == RunStatus.FAILED and execution.run.stoppable and not self._lease_is_held():
            self.watchdog.lapse()  # A child that its guard killed was lost, and did not crash.
        if execution.stopped_as is not None:
            outcome = execution.final_outcome(outcome)
        at = self.plan.present or self.store.clock.estimate()
        self.completions.append(Completion(execution.run, outcome, at, execution.schedule))
        runner.executions.discard(execution)
        if not self.landed.is_set():
            self.landed.set()
        if self._needs_room and not self.wake.is_set():
            self.wake.set()

    def gather(self) -> None:
        """In a burst, let landings pile up for a moment. Many small transactions would delay the runs to come."""
        if 0 < len(self.completions) < BATCH // 2 and self.claiming:
            self._lull.wait(_GATHER_SECONDS)

    def record(self) -> bool:
        """Store one batch of landings. They stay queued until that succeeds. False if some must wait."""
        batch = [self.completions[index] for index in range(min(len(self.completions), BATCH))]
        if not batch:
            return True
        leftovers, unit = transact(self.store, lambda unit: finish(unit, batch), now=self.plan.present)
        self._report(unit)
        self.completions.extend(leftovers.busy)
        for _ in batch:
            self.completions.popleft()
        for completion in leftovers.disowned:
            if completion.run.worker == self.lease.id:
                logger.warning("The result of %s is ignored: this worker no longer owns the run.", completion.run.id)
        if unit.readied or self._needs_room or not self.claiming:
            self.wake.set()
        return not leftovers.busy

    def _report(self, unit: UnitOfWork) -> None:
        if unit.reports:
            self.tallies.count((each.run for each in unit.reports if each.run and each.run.finished_at), unit.now)
            self.notifier.announce(unit.reports)

    def give_back_strays(self) -> None:
        """Release runs that were claimed by a commit whose answer never arrived. Only the polling thread may."""
        known = {execution.run.id for execution in self.executions()} | {
            completion.run.id for completion in self.completions.copy()
        }
        claimed = self.store.load(self.store.runs.running().filter(worker=self.lease.id))
        self.queue([Completion(run, NOT_BEGUN, self.store.now()) for run in claimed if run.id not in known])

    def queue(self, completions: list[Completion]) -> None:
        if completions:
            self.completions.extend(completions)
            self.landed.set()

    def close(self) -> None:
        for runner in self.plan.runners:
            runner.close()
        self.notifier.close()
        self.watchdog.close()
