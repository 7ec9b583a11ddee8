import logging
import sys

_logger = logging.getLogger("django_chronis")


def log_to_stderr(level: int = logging.INFO) -> None:
    """Show the scheduler's log, unless the site has said where it goes."""
    if _logger.level == logging.NOTSET:
        _logger.setLevel(level)
    if not _logger.hasHandlers():
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        _logger.addHandler(handler)
