"""The scheduler's log on stderr, for sites that have not said where it goes."""

import logging
import sys
import time
from contextlib import suppress
from typing import Any, TextIO

_logger = logging.getLogger("django_chronis")
_TIME = "%Y-%m-%d %H:%M:%S"


class _Harmless(logging.LoggerAdapter[logging.Logger]):
    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        with suppress(Exception):
            self.logger.log(level, msg, *args, **kwargs, stacklevel=2)


logger = _Harmless(_logger)
"""For a worker's own threads. A site's handler may raise, as one that writes to the database does in an outage."""


class _Stderr(logging.StreamHandler[TextIO]):
    def __init__(self) -> None:
        super().__init__(sys.stderr)
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", _TIME))

    def write_all(self, lines: list[tuple[int, str]]) -> None:
        now = time.strftime(_TIME)
        text = "".join([f"{now} {logging.getLevelName(level)} {line}\n" for level, line in lines])
        assert self.lock is not None
        with self.lock, suppress(OSError, ValueError):  # As with logging, a closed stderr stops no work.
            self.stream.write(text)
            self.stream.flush()


def log_to_stderr(level: int = logging.INFO) -> None:
    if _logger.level == logging.NOTSET:
        _logger.setLevel(level)
    if not _logger.hasHandlers():
        _logger.addHandler(_Stderr())


def log_lines(to: logging.Logger, lines: list[tuple[int, str]]) -> None:
    """Log each (level, line). A record and a write for each would cost a fifth of a fast run."""
    # Error trackers listen for records without adding a handler, so trouble always makes one.
    if to is _logger and lines and max(lines)[0] <= logging.INFO and (handler := _only_handler()):
        handler.write_all(lines)
        return
    for level, line in lines:
        with suppress(Exception):
            to.log(level, "%s", line)


def _only_handler() -> _Stderr | None:
    alone = len(_logger.handlers) == 1 and not _logger.filters and not logging.root.handlers
    return _logger.handlers[0] if alone and isinstance(_logger.handlers[0], _Stderr) else None
