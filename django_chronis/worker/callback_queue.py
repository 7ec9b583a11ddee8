"""The reports that wait for a thread to call their callbacks and signal receivers."""

import threading
from collections import Counter
from collections.abc import Callable

from django_chronis.execution.executor import Executor
from django_chronis.models.lanes import Lane
from django_chronis.runs.unit_of_work import Report

_MOST_BYTES = 32 * 1024 * 1024
_REPORT_BYTES = 8 * 1024  # What one costs beside its texts.


class CallbackQueue:
    """It has threads of its own, so that a slow callback delays neither outcomes nor other jobs.

    While too much waits, the lanes that it came from are held back, and no others.
    """

    def __init__(self, executor: Executor, size: int, tell: Callable[[Report], object]) -> None:
        self._tell, self._pool = tell, executor.pool("callback", size, self._work)
        self._counting = threading.Lock()
        self._bytes, self._by_lane = 0, Counter[str | None]()

    def __bool__(self) -> bool:
        return bool(self._pool.unfinished)

    def submit(self, reports: list[Report]) -> None:
        for report in reports:
            self._count(report, 1)
        self._pool.submit(reports)

    def holds_back(self, lane: Lane) -> bool:
        return self._bytes > _MOST_BYTES and self._by_lane[lane.text] > _MOST_BYTES / 2 / len(self._by_lane or [0])

    def close(self) -> None:
        self._pool.close()

    def _work(self, report: Report) -> None:
        try:
            self._tell(report)
        finally:
            self._count(report, -1)

    def _count(self, report: Report, sign: int) -> None:
        run, given = report.run, report.definition
        assert run is not None
        texts = given.args_json, given.kwargs_json, run.result_json, run.traceback, run.log, run.event_json
        weight = sign * (_REPORT_BYTES + sum(map(len, filter(None, texts))))
        with self._counting:
            self._bytes += weight
            self._by_lane[run.lane] += weight
            if not self._by_lane[run.lane]:
                del self._by_lane[run.lane]
