"""A script that kills its own process group when the worker dies, or goes silent past its lease.

The worker writes deadlines to its standard input, which closes however the worker dies. A thread in the child
could not do this: a job that holds the GIL would block it. It imports nothing of the package, to stay small.
"""

import os
import select
import signal
import struct
import time

_SIZE = struct.calcsize("d")


def _elapsed() -> float:
    clock = getattr(time, "CLOCK_BOOTTIME", None)
    return time.monotonic() if clock is None else time.clock_gettime(clock)


def _guard() -> None:
    deadline = float("inf")
    while True:
        left = deadline - _elapsed()
        # A second at most, since select's own clock stops while the host sleeps.
        if select.select([0], [], [], min(max(left, 0), 1))[0]:
            if not (message := os.read(0, _SIZE)):
                return
            (deadline,) = struct.unpack("d", message)
        elif left <= 0:
            return


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        _guard()
    finally:
        os.killpg(0, signal.SIGKILL)
