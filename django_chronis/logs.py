"""The scheduler's log on stderr, for sites that have not said where it goes."""

import logging
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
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

    def write_lines(self, lines: Iterable[tuple[int, str]]) -> None:
        """Each with its level."""
        now = _local_time(int(time.time()))
        text = "".join([f"{now} {logging.getLevelName(level)} {line}\n" for level, line in lines])
        with suppress(OSError, ValueError):  # As with logging, a closed stderr stops no work.
            self.stream.write(text)
            self.flush()


def line_writer(log: logging.Logger) -> Callable[[Iterable[tuple[int, str]]], None] | None:
    """Where nothing but our own handler would see the records, what writes many lines without making any.

    A record and a write for each line would cost a fifth of a fast run.
    """
    if log is not _logger or log.filters or logging.root.handlers or len(log.handlers) != 1:
        return None
    return own.write_lines if isinstance(own := log.handlers[0], _Stderr) else None


def log_to_stderr(level: int = logging.INFO) -> None:
    if _logger.level == logging.NOTSET:
        _logger.setLevel(level)
    if not _logger.hasHandlers():
        _logger.addHandler(_Stderr())
