"""The context of a job that a worker runs: what the job reports is stored, and what it asks is looked up."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Max

from django_chronis.db.clock import ManualClock, elapsed
from django_chronis.db.store import Store
from django_chronis.execution.executor import Executor
from django_chronis.execution.run_context import Claim, RunContext
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.models.run import FENCE
from django_chronis.runs.retry import is_last_attempt
from django_chronis.statuses import SUCCESSES

_LONGEST_WAIT = 2  # For a checkpoint to be stored. After that the job goes on, and it is stored when it can be.


@dataclass
class WorkerLink:
    """What the contexts of one worker share with its other threads."""

    store: Store
    executor: Executor
    has_writer: bool = False  # Whether a thread stores what is reported. If not, it waits for the outcome.
    is_shutting_down: bool = False
    checkpoint_saved: threading.Event = field(default_factory=threading.Event)
    written: threading.Condition = field(default_factory=threading.Condition)


class JobContext(RunContext):
    changes_written = 0
    checkpoint_change = 0  # Which of the changes was the latest checkpoint.
    stop_requested_at: float | None = None
    _look_up: Callable[[], datetime | None] | None = None

    def __init__(self, link: WorkerLink, job: Definition, run: Run) -> None:
        self._link, self.written_at, self.follows_transactions = link, elapsed(), link.has_writer
        self.function, self.checkpoint_json = job.function or "", run.checkpoint_json
        self._run = run
        self.queue, self.is_last_attempt = job.queue, is_last_attempt(job, run)
        if run.log:  # It was put off, and goes on in the same log.
            self.add_log(run.log)
        if not isinstance(job, Schedule):
            return
        if job.last_success_slot and job.last_success_slot < run.scheduled_for:
            self.last_success = job.last_success_slot
        elif job.last_sequence > 1:  # It runs a past slot, or the job's successes are older than that column.
            self._look_up = link.executor.lookup(link.store, lambda: _success_before(link.store, run))

    def find_last_success(self) -> datetime | None:
        if self._look_up:
            self.last_success, self._look_up = self._look_up(), None
        return self.last_success

    def claim(self) -> Claim:
        run, store = self._run, self._link.store
        fence = {name: getattr(run, name) for name in ("id", *FENCE)}
        is_replay = bool(run.attempt > 1 or run.put_off or run.waits)
        return Claim(store, fence, is_replay, bool(run.cancelling), has_jitter=not isinstance(store.clock, ManualClock))

    def is_shutting_down(self) -> bool:
        return self._link.is_shutting_down

    def keep_checkpoint(self, text: str) -> None:
        super().keep_checkpoint(text)
        link = self._link
        self.checkpoint_change = change = self.changes
        link.checkpoint_saved.set()
        if link.has_writer and not _in_event_loop():  # There, waiting would hold up every other async job.
            with link.written:
                link.written.wait_for(lambda: self.changes_written >= change, _LONGEST_WAIT)


def _success_before(store: Store, run: Run) -> datetime | None:
    earlier = store.runs.filter(schedule=run.schedule_id, status__in=SUCCESSES, scheduled_for__lt=run.scheduled_for)
    slot: datetime | None = earlier.aggregate(slot=Max("scheduled_for"))["slot"]
    return slot


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
