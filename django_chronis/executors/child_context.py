"""The context of a job in a child process, which passes all that it is told on to the worker's own."""

import pickle
import threading
from datetime import datetime
from typing import Any

from django_chronis.db.clock import elapsed
from django_chronis.errors import SchedulerError
from django_chronis.executors.context import ProgressValues, RunContext
from django_chronis.executors.forks import current_pid
from django_chronis.executors.pipe import NOTE, Pipe, SharedCounter, SharedNumber
from django_chronis.executors.run_log import RunLog

_BURST = 100  # So many notes are sent at once in each period. The rest wait for its end, and go together.
_PERIOD_SECONDS = 0.2


class ChildContext(RunContext):
    """`pass_on` is the worker's end of it."""

    follows_transactions = True

    def __init__(self, pipe: Pipe, counter: SharedCounter, function: str, checkpoint_json: str | None) -> None:
        self._pipe, self._counter, self.function, self.checkpoint_json = pipe, counter, function, checkpoint_json
        self._pid, self._is_open = current_pid(), True
        self._sending, self._adding = threading.Lock(), threading.RLock()
        self._period_ends, self._sent = 0.0, 0
        self._timer: threading.Timer | None = None
        self._seen = 0

    def add_log(self, line: str) -> None:
        if self._pid == current_pid():  # In a fork the lock may be held for ever.
            with self._adding:
                super().add_log(line)
            self._send_soon()

    def set_progress(self, progress: ProgressValues) -> None:
        self.progress = progress
        self._send_soon()

    def keep_checkpoint(self, text: str) -> None:
        self.checkpoint_json = text
        self._send("keep_checkpoint", text)

    def find_last_success(self) -> datetime | None:
        found: datetime | None = self._send("find_last_success")
        return found

    def is_stopping(self) -> bool:
        # It asks only at first, and when the worker has signalled since.
        if (signalled := self._counter.read(SharedNumber.STOPPING) + 1) != self._seen:
            self._seen, self.stop_requested = signalled, bool(self._send("is_stopping"))
        return self.stop_requested

    def close(self) -> None:
        """After this it leaves the pipe alone, even if a thread that the job started goes on."""
        if self._timer:
            self._timer.cancel()
        if self.log or self.progress:
            self._send()
        with self._sending:
            self._is_open = False

    def _send_soon(self) -> None:
        if self._timer or self._pid != current_pid():
            return
        if (now := elapsed()) > self._period_ends:
            self._period_ends, self._sent = now + _PERIOD_SECONDS, 0
        self._sent += 1
        if self._sent <= _BURST and not self._sending.locked():  # Locked also when a signal handler logs.
            self._send()
        else:
            self._timer = timer = threading.Timer(_PERIOD_SECONDS, self._send_late)
            timer.daemon = True
            timer.start()

    def _send_late(self) -> None:
        self._timer = None
        self._send()

    def _send(self, *question: Any) -> Any:
        """A question is the name of a method of the worker's context, and its arguments."""
        if self._pid != current_pid():
            return None
        with self._sending:
            if not self._is_open:
                return None
            with self._adding:
                log: RunLog | None = self.log
                self.log = None
            self._pipe.send(NOTE + pickle.dumps((log and log.text(), self.progress, question)))
            answer = pickle.loads(self._pipe.receive()) if question else None
        if isinstance(answer, Exception):
            raise answer
        return answer


def pass_on(note: bytes, context: RunContext, pipe: Pipe) -> None:
    log, progress, question = pickle.loads(note.removeprefix(NOTE))
    if log:
        context.add_log(log)
    if progress and progress != context.progress:
        context.set_progress(progress)
    if question:
        try:
            answer = getattr(context, question[0])(*question[1:])
        except Exception as error:
            answer = SchedulerError(f"The worker could not answer the job: {error}")
        pipe.send(pickle.dumps(answer))
