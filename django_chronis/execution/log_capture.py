"""Keeping what a run logs or prints, apart from what other threads do."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from functools import cache
from typing import Any

from django_chronis.execution.current_run import active_run, context_of
from django_chronis.execution.run_context import RunContext
from django_chronis.storable import OUTPUT_BYTES

_formatter = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
_STREAMS = ("stdout", "stderr")
_logs: ContextVar[dict[str, "_LogStream"] | None] = ContextVar("django_chronis_printing", default=None)
_switching = threading.Lock()
_printing: set[RunContext] = set()
# Never freed: in another thread, `print` may be using one without holding a reference to it.
_switches: dict[tuple[str, int], "_Switch"] = {}


@cache
def install_log_capture() -> None:
    # Not a handler: one on the root logger would silence logging's last resort and disable basicConfig().
    # Nor a record factory: logging would then refuse a job's own `extra={"job_id": ...}`.
    make_record = logging.Logger.makeRecord

    def make_and_keep(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if (run := active_run.get()) is not None:
            for name in "run_id", "job_id", "attempt":
                vars(record).setdefault(name, getattr(run, name))
            with suppress(Exception):  # A bad format string is for the real handlers to report.
                context_of(run).add_log(_formatter.format(copy(record)))
        return record

    logging.Logger.makeRecord = make_and_keep  # type: ignore[method-assign]


class _LogStream:
    """Takes text for a run's log. What is asked for besides, such as a descriptor, is the real stream's."""

    def __init__(self, context: RunContext, real: Any) -> None:
        self._context, self._real, self._unended = context, real, ""

    def write(self, text: str) -> int:
        *lines, self._unended = (self._unended + text).split("\n")
        for line in lines:
            self._context.add_log(line)
        if len(self._unended) > OUTPUT_BYTES:  # A progress bar may never end its line.
            self.end_line()
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def end_line(self) -> None:
        if self._unended:
            self.write("\n")

    def isatty(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _Switch:
    """Stands in for a stream of `sys`. Unlike `redirect_stdout`, it gives each context its own."""

    def __init__(self, which: str, real: Any) -> None:
        self.which, self.real = which, real

    def __getattr__(self, name: str) -> Any:
        logs = _logs.get()
        return getattr(logs[self.which] if logs else self.real, name)


@contextmanager
def printing_to_log(context: RunContext) -> Iterator[dict[str, Any]]:
    """Gives the run's `stdout` and `stderr`, by those names."""
    with _switching:
        _printing.add(context)
        for which in _STREAMS:
            if not isinstance(real := getattr(sys, which), _Switch):
                setattr(sys, which, _switches.setdefault((which, id(real)), _Switch(which, real)))
        logs = {which: _LogStream(context, getattr(sys, which).real) for which in _STREAMS}
    token = _logs.set(logs)
    try:
        yield logs
    finally:
        _logs.reset(token)
        for log in logs.values():
            log.end_line()
        with _switching:
            _printing.discard(context)
            for which in _STREAMS:
                if not _printing and isinstance(switch := getattr(sys, which), _Switch):
                    setattr(sys, which, switch.real)
