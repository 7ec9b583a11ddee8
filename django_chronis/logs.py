"""The scheduler's log on stderr, for sites that have not said where it goes."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TextIO

_logger = logging.getLogger("django_chronis")
RUN_LINE = "log_reports"  # The `funcName` of the records that tell how a run went.
_TIME = "%Y-%m-%d %H:%M:%S"


class _Harmless(logging.LoggerAdapter[logging.Logger]):
    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        with suppress(Exception):
            self.logger.log(level, msg, *args, **kwargs, stacklevel=2)


logger = _Harmless(_logger)
"""For a worker's own threads. A site's handler may raise, as one that writes to the database does in an outage."""


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A run gets one line. Its page has the traceback.
        text = record.getMessage() if record.funcName == RUN_LINE else super().format(record)
        return f"{_local_time(int(record.created))} {record.levelname} {text}"


@lru_cache(maxsize=1)
def _local_time(second: int) -> str:
    return time.strftime(_TIME, time.localtime(second))


class _Stderr(logging.StreamHandler[TextIO]):
    def __init__(self) -> None:
        super().__init__(sys.stderr)
        self.setFormatter(_Formatter())

    def emit(self, record: logging.LogRecord) -> None:
        if (lines := _held_back.get()) is None:
            super().emit(record)
        else:
            lines.append((self, self.format(record)))


_held_back: ContextVar[list[tuple[_Stderr, str]] | None] = ContextVar("django_chronis_log_lines", default=None)


@contextmanager
def written_together() -> Iterator[None]:
    """What is logged meanwhile reaches stderr in one write. A write for each line would cost a fifth of a fast run."""
    lines: list[tuple[_Stderr, str]] = []
    token = _held_back.set(lines)
    try:
        yield
    finally:
        _held_back.reset(token)
        if lines:
            with suppress(OSError, ValueError):  # As with logging, a closed stderr stops no work.
                lines[0][0].stream.write("".join([f"{line}\n" for _, line in lines]))
                lines[0][0].flush()


def log_to_stderr(level: int = logging.INFO) -> None:
    if _logger.level == logging.NOTSET:
        _logger.setLevel(level)
    if not _logger.hasHandlers():
        _logger.addHandler(_Stderr())
