"""The context of a job in a child process, which passes all that it is told on to the worker's own."""

import pickle
import threading
from datetime import datetime
from itertools import count
from operator import attrgetter
from typing import Any

from django_chronis.db.clock import elapsed
from django_chronis.errors import SchedulerError
from django_chronis.execution.child.pipe import NOTE, Pipe, SharedCounter, SharedNumber
from django_chronis.execution.forks import current_pid
from django_chronis.execution.run_context import Claim, ProgressValues, RunContext

_PERIOD_SECONDS = 0.2
# So many notes of each kind are sent at once in each period. The rest wait for its end, and go together.
_AT_ONCE = {"log": 100, "progress": 1}
_RECEIPT = ""  # A question whose answer only says that the note has been dealt with.


_KNOWN = ("function", "queue", "args", "kwargs", "is_last_attempt", "checkpoint_json")
known_of = attrgetter(*_KNOWN)


class ChildContext(RunContext):
    """`pass_on` is the worker's end of it. A job's signal handler may call it, or raise, in the middle of a call."""

    follows_transactions = True

    def __init__(self, pipe: Pipe, counter: SharedCounter, known: tuple[Any, ...]) -> None:
        """`known` is what `known_of` gave for the worker's context."""
        self._pipe, self._counter = pipe, counter
        vars(self).update(zip(_KNOWN, known, strict=True))
        self._pid, self._is_open, self._is_sending = current_pid(), True, False
        self._sending, self._adding = threading.RLock(), threading.RLock()
        self._period_ends, self._sent = 0.0, dict.fromkeys(_AT_ONCE, 0)
        self._timer: threading.Timer | None = None
        self._unsent_checkpoint: str | None = None
        self._seen = 0

    def add_log(self, line: str) -> None:
        if self._pid == current_pid():  # In a fork the lock may be held for ever.
            with self._adding:
                super().add_log(line)
            self._send_soon("log")

    def set_progress(self, progress: ProgressValues) -> None:
        self.progress = progress
        if not self._timer:
            self._send_soon("progress")

    def keep_checkpoint(self, text: str) -> None:
        self.checkpoint_json = self._unsent_checkpoint = text
        self._send(_RECEIPT)

    def find_last_success(self) -> datetime | None:
        found: datetime | None = self._send("find_last_success")
        return found

    def claim(self) -> Claim | None:
        found: Claim | None = self._send("portable_claim")
        return found

    def is_stopping(self) -> bool:
        # It asks only at first, and when the worker has signalled since.
        signalled = self._counter.read(SharedNumber.STOPPING) + 1
        if signalled != self._seen and (answer := self._send("is_stopping")) is not None:
            self._seen, self.stop_requested = signalled, answer
        return self.stop_requested

    def close(self) -> None:
        """After this it leaves the pipe alone, even if a thread that the job started goes on."""
        if self._timer:
            self._timer.cancel()
        if self.log or self.progress or self._unsent_checkpoint:
            self._send()
        with self._sending:
            self._is_open = False

    def _send_soon(self, kind: str) -> None:
        if (now := elapsed()) > self._period_ends:
            self._period_ends, self._sent = now + _PERIOD_SECONDS, dict.fromkeys(_AT_ONCE, 0)
        self._sent[kind] += 1
        if self._sent[kind] <= _AT_ONCE[kind]:
            self._send()
        else:
            self._start_timer()

    def _start_timer(self) -> None:
        if not self._timer and self._pid == current_pid():
            self._timer = timer = threading.Timer(_PERIOD_SECONDS, self._send_late)
            timer.daemon = True
            timer.start()

    def _send_late(self) -> None:
        self._timer = None
        self._send()

    def _send(self, question: str | None = None) -> Any:
        """A question is the name of a method of the worker's context. The answer is None if it cannot be asked."""
        if self._pid != current_pid():
            return None
        with self._sending:
            if self._is_sending:  # This is a signal handler.
                self._start_timer()
            elif self._is_open:
                try:
                    self._is_sending = True
                    return self._exchange(question)
                finally:
                    self._is_sending = False
        return None

    def _exchange(self, question: str | None) -> Any:
        with self._adding:
            log, self.log = self.log, None
        checkpoint, self._unsent_checkpoint, number = self._unsent_checkpoint, None, next(_numbers)
        self._pipe.send(NOTE + pickle.dumps((log and log.text(), self.progress, checkpoint, question, number)))
        answered, answer = None, None
        while question is not None and answered != number:  # An interrupted call has left its answer unread.
            answered, answer = pickle.loads(self._pipe.receive())
        if isinstance(answer, Exception):
            raise answer
        return answer


_numbers = count()


def pass_on(note: bytes, context: RunContext, pipe: Pipe) -> None:
    log, progress, checkpoint, question, number = pickle.loads(note.removeprefix(NOTE))
    if log:
        context.add_log(log)
    if progress and progress != context.progress:
        context.set_progress(progress)
    if checkpoint:
        context.keep_checkpoint(checkpoint)
    if question is not None:
        try:
            answer = question and getattr(context, question)()
        except Exception as error:
            answer = SchedulerError(f"The worker could not answer the job: {error}")
        pipe.send(pickle.dumps((number, answer)))
