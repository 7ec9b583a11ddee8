"""Keeps the log records that are made during a run, and marks them as that run's."""

import logging
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any

from django_chronis.executors.current_run import active_run, context_of

_formatter = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")


@cache
def install() -> None:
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
