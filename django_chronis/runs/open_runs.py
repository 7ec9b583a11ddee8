"""The unfinished runs that a unit of work has read.

A schedule that is catching up can have a thousand runs that only wait their turn. Its row notes their sequence
numbers as its backlog, and the engine reads just the first of them, so a run costs the same however many wait.
A backlog holds either a backfill's runs or live ones, and never both, since the live ones go first.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import groupby, takewhile
from operator import attrgetter

from django_chronis.db.row_access import Rows, SequenceRange, Tracked
from django_chronis.models import Run, Schedule
from django_chronis.statuses import Cause, Origin

_READ_AHEAD = 2  # Of a backlog: the run whose turn comes next, and the one that will then be first.
_RANGES_A_QUERY = 400


class OpenRuns:
    def __init__(self, rows: Rows, tracked: Tracked) -> None:
        self._rows, self._tracked = rows, tracked
        self._runs: dict[int | None, dict[str, Run]] = defaultdict(dict)
        self._read: dict[int, range] = {}  # By schedule, the sequence numbers that were left unread.
        self._backfills: set[int] = set()  # The schedules whose backlog is a backfill's.

    def add(self, run: Run) -> Run:
        self._runs[run.schedule_id][run.id] = run
        return run

    def track(self, runs: list[Run]) -> list[Run]:
        """Returns the unit's own instances: a run that is read twice must be one object."""
        known = self._runs
        self._tracked.add([run for run in runs if run.id not in known[run.schedule_id]])
        return [known[run.schedule_id].setdefault(run.id, run) for run in runs]

    def load(self, schedules: Iterable[Schedule], *, backlogs: bool = False) -> None:
        """Read together what `in_line`, or with `backlogs` what `all`, would read for each of the schedules."""
        wanted = [each for each in schedules if each.open_runs and self._lacks(each, backlogs)]
        ranges = []
        for schedule in wanted:
            unread = self._read[schedule.id] = range(0) if backlogs else _backlog(schedule)[_READ_AHEAD:]
            first, last = schedule.open_from, schedule.last_sequence
            parts = [(first, unread.start - 1), (unread.stop, last)] if unread else [(first, last)]
            ranges += [SequenceRange(schedule.id, *part) for part in parts]
        for start in range(0, len(ranges), _RANGES_A_QUERY):
            self.track(self._rows.unfinished_runs(ranges[start : start + _RANGES_A_QUERY]))
        stale = []
        for schedule in (each for each in wanted if self._read[each.id]):
            # The note may be out of date, as when its first runs were stopped.
            if (head := self._head_of_backlog(schedule)) is None:
                stale.append(schedule)
            elif head.origin is Origin.BACKFILL:
                self._backfills.add(schedule.id)
        if stale:
            self.load(stale, backlogs=True)

    def in_line(self, schedule: Schedule) -> list[Run]:
        """The unfinished runs, oldest first, less those far back in a backlog."""
        if not schedule.open_runs:
            return []
        runs = self._known(schedule)
        if schedule.open_runs > len(runs):
            self.load([schedule])
            runs = self._known(schedule)
        return runs if len(runs) == 1 else sorted(runs, key=attrgetter("sequence"))

    def all(self, schedule: Schedule) -> list[Run]:
        """Every unfinished run, oldest first."""
        self.load([schedule], backlogs=True)
        return self.in_line(schedule)

    def count_live(self, schedule: Schedule) -> int:
        """How many unfinished runs it has that are not a backfill's."""
        if not schedule.open_runs:
            return 0
        runs = self.in_line(schedule)
        backfilled = sum(run.origin is Origin.BACKFILL for run in runs)
        return (len(runs) if schedule.id in self._backfills else schedule.open_runs) - backfilled

    def earliest_ready(self) -> datetime | None:
        return min(
            (run.ready_at for runs in self._runs.values() for run in runs.values() if run.ready_at), default=None
        )

    def summarize(self, schedule: Schedule) -> None:
        """Note on the schedule's row how many unfinished runs it has, where they begin, and its backlog."""
        if not schedule.open_runs and schedule.backlog_from is None:
            return
        runs, unread = self.in_line(schedule), self._read.get(schedule.id)
        if runs:
            schedule.open_from = runs[0].sequence

        def waits(run: Run) -> bool:
            return _only_waits(schedule, run) and (run.origin is Origin.BACKFILL) == (schedule.id in self._backfills)

        if unread:
            before = takewhile(waits, reversed([run for run in runs if run.sequence < unread.start]))
            after = takewhile(waits, (run for run in runs if run.sequence >= unread.stop))
            numbers = [unread[0], unread[-1], *(run.sequence for run in (*before, *after))]
            schedule.backlog_from, schedule.backlog_to = min(numbers), max(numbers)
            return
        schedule.open_runs, schedule.backlog_from, schedule.backlog_to = len(runs), None, None
        if len(runs) > _READ_AHEAD and (waiting := _longest_wait(schedule, runs)):
            schedule.backlog_from, schedule.backlog_to = waiting[0].sequence, waiting[-1].sequence

    def _known(self, schedule: Schedule) -> list[Run]:
        return [run for run in self._runs[schedule.id].values() if run.finished_at is None]

    def _lacks(self, schedule: Schedule, backlogs: bool) -> bool:
        if schedule.id in self._read:
            return backlogs and bool(self._read[schedule.id])
        return schedule.open_runs > len(self._known(schedule))

    def _head_of_backlog(self, schedule: Schedule) -> Run | None:
        first = _backlog(schedule)[:_READ_AHEAD]
        return next(
            (run for run in self._known(schedule) if run.sequence in first and _only_waits(schedule, run)), None
        )


def _backlog(schedule: Schedule) -> range:
    if schedule.backlog_from is None or schedule.backlog_to is None:
        return range(0)
    return range(schedule.backlog_from, schedule.backlog_to + 1)


def _longest_wait(schedule: Schedule, runs: list[Run]) -> list[Run]:
    """The most runs in a row that only wait, and are all live or all a backfill's."""
    alike = groupby(runs, lambda run: (_only_waits(schedule, run), run.origin is Origin.BACKFILL))
    return max((list(group) for (waits, _), group in alike if waits), key=len, default=[])


def _only_waits(schedule: Schedule, run: Run) -> bool:
    """Whether it can start only after every earlier run that waits."""
    if run.cause == Cause.BACKFILL:  # The overlap policy has to see it.
        return False
    origin = run.origin
    in_order = origin in (Origin.CATCH_UP, Origin.BACKFILL) or (origin is Origin.SLOT and schedule.overlap != "allow")
    return in_order and run.is_pending and not run.has_begun and run.ready_at is None and not run.waits_for
