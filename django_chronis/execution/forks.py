"""Ending a process that user code forked, once it returns or raises into our code.

It is a copy of the worker or the child. If it went on, it would report an outcome, close connections that the original
still uses, and then wait for more work for ever.
"""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn, TypeVar

from django_chronis.runs.outcome import Outcome

T = TypeVar("T")

current_pid = cache(os.getpid)  # It is asked four times a run, and each would be a system call.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=current_pid.cache_clear)


def ending_forks(work: Callable[..., T], /, *args: Any) -> T:
    """Call `work`. Only the process that made the call comes back from it."""
    pid = current_pid()
    try:
        return end_if_fork(pid, work(*args))
    except BaseException as exception:
        end_if_fork(pid, exception)
        raise


def end_if_fork(pid: int, result: T) -> T:
    """Returns `result` in the process `pid`, and ends any other. It is what a call returned or raised."""
    if current_pid() != pid:
        _exit(result.exception if isinstance(result, Outcome) else result)
    return result


def flush_output() -> None:
    for stream in sys.stdout, sys.stderr:
        with suppress(Exception):  # A job may have closed or replaced it.
            stream.flush()


def _exit(result: object) -> NoReturn:
    """With the status that Python would give, but without the original's exit handlers."""
    status = 1
    try:
        if not isinstance(result, BaseException):
            status = 0
        elif not isinstance(result, SystemExit):
            traceback.print_exception(result)
        elif result.code is None or isinstance(result.code, int):
            status = (result.code or 0) & 0xFF
        else:
            print(result.code, file=sys.stderr)
        flush_output()
    finally:
        os._exit(status)
