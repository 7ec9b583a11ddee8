"""The scheduler's log on stderr, for sites that have not said where it goes."""

import logging
import sys
import time
from contextlib import suppress
from typing import TextIO

_logger = logging.getLogger("django_chronis")
_TIME = "%Y-%m-%d %H:%M:%S"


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


def log_lines(logger: logging.Logger, lines: list[tuple[int, str]]) -> None:
    """Log each (level, line). A record and a write for each would cost a fifth of a fast run."""
    handler = logger.handlers[0] if len(logger.handlers) == 1 else None
    unheard = not logger.filters and not (logger.parent and logger.parent.hasHandlers())
    # Error trackers listen for records without adding a handler, so trouble always makes one.
    if isinstance(handler, _Stderr) and unheard and lines and max(lines)[0] <= logging.INFO:
        handler.write_all(lines)
        return
    for level, line in lines:
        logger.log(level, "%s", line)
