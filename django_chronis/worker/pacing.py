"""When a worker's polling and completing threads rest, and when they wake each other."""

import threading

_BURST = 10
_GATHER_SECONDS = 0.05


class Pacing:
    def __init__(self) -> None:
        self.poll_now = threading.Event()
        self._flush_now = threading.Event()
        self._flush_now.set()
        self._wants_room = False
        self.in_burst = False

    def polling(self, *, work_is_due: bool) -> None:
        """While work is due, each run that ends is worth another poll."""
        self._wants_room = work_is_due
        if not work_is_due:
            self.claimed(0)

    def claimed(self, count: int) -> None:
        self.in_burst = count >= _BURST
        (self._flush_now.clear if self.in_burst else self._flush_now.set)()

    def room_freed(self) -> None:
        if self._wants_room and not self.poll_now.is_set():
            self.poll_now.set()

    def gather(self) -> None:
        """In a burst, let completions pile up for a moment. Many small transactions would delay the runs to come."""
        self._flush_now.wait(_GATHER_SECONDS)
