"""The lines that an attempt has logged."""

from collections import deque

from django_chronis.db.storable import OUTPUT_BYTES, storable

_HALF = OUTPUT_BYTES // 2 - 64


class RunLog:
    """Of a long log it keeps both ends. One thread may read it while others add."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._latest: deque[str] = deque()
        self._first_size = self._latest_size = 0
        self._is_cut = False

    def add(self, line: str) -> None:
        if self._first_size < _HALF:
            self._first.append(line)
            self._first_size += len(line) + 1
            return
        self._latest.append(line)
        self._latest_size += len(line) + 1
        while self._latest_size > _HALF and len(self._latest) > 1:
            self._latest_size -= len(self._latest.popleft()) + 1
            self._is_cut = True

    def text(self) -> str:
        return storable("\n".join([*self._first, *["[... cut ...]"] * self._is_cut, *self._latest.copy()]))
