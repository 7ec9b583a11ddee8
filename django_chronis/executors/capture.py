"""Keeps the log records that a job writes, to be stored with its run."""

import logging
from contextlib import suppress
from functools import cache
from typing import Any

from django_chronis.db.storable import OUTPUT_BYTES, storable
from django_chronis.executors.context import RunContext, run_context

_formatter = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")


@cache
def install() -> None:
    # Not a handler: one on the root logger would silence logging's last resort and disable basicConfig().
    make_record = logging.getLogRecordFactory()

    def make_and_keep(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        context = run_context.get()
        if context is not None and context.log_size <= OUTPUT_BYTES:
            with suppress(Exception):  # A bad format string is for the real handlers to report.
                context.log.append(_formatter.format(logging.LogRecord(*args, **kwargs)))
                context.log_size += len(context.log[-1])
        return record

    logging.setLogRecordFactory(make_and_keep)


def captured(context: RunContext) -> str | None:
    return storable("\n".join(context.log)) if context.log else None
