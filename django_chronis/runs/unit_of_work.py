"""The reads and writes of one transaction, and what it tells the world once it has committed."""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model, QuerySet

from django_chronis.alert_settings import site_sends_alerts
from django_chronis.db.clock import Clock, ManualClock
from django_chronis.db.row_access import Rows, Tracked
from django_chronis.db.store import Store
from django_chronis.db.wake_ups import wake_workers
from django_chronis.models import Change, ChildNote, Notice, Run, Schedule, Tally
from django_chronis.models.alert import Problem
from django_chronis.models.call import Definition, call_of
from django_chronis.models.instances import M
from django_chronis.models.run import run_ids
from django_chronis.runs.child_notes import notes_of_endings
from django_chronis.runs.notices import Occurrence, notices_of, problem_of_ending
from django_chronis.runs.open_runs import OpenRuns
from django_chronis.runs.totals import totals_of

T = TypeVar("T")
ENGINE = "engine"  # In the audit trail, for a change that no caller asked for.
_FULL = 1000  # New runs. With the most that one schedule can add, this bounds a transaction's time and memory.


class News(Enum):
    ENDED = "ended"
    WILL_RETRY = "will retry"
    PUT_OFF = "put off"
    WAITS = "waits"
    SLOW = "slow"
    BROKEN = "broken"  # Of the schedule. It has no run.
    HOLIDAYS = "holidays"  # Likewise: the data of its holidays is about to end.


class Report(NamedTuple):
    news: News
    definition: Definition
    run: Run | None
    exception: BaseException | None = None


class UnitOfWork:
    """Change the rows that it tracks or has made. Only the columns that changed are written."""

    def __init__(self, rows: Rows, clock: Clock) -> None:
        self.rows, self.store, self._clock, self.now = rows, rows.store, clock, clock.now()
        self.stamp = secrets.randbits(62)
        self.reports: list[Report] = []
        self._tracked = Tracked()
        self.runs = OpenRuns(rows, self._tracked)
        self._run_ids = run_ids()
        self._schedules: dict[int, Schedule] = {}
        self._new: dict[type[Model], list[Any]] = defaultdict(list)

    @property
    def is_full(self) -> bool:
        return len(self._new.get(Run, ())) >= _FULL

    @property
    def is_simulated(self) -> bool:
        return isinstance(self._clock, ManualClock)

    def lock(self, schedules: QuerySet[Schedule], *, skip_locked: bool = False) -> list[Schedule]:
        locked = list(self.store.locking(schedules, skip_locked=skip_locked))
        if not (skip_locked or self._schedules):  # While this waited, a worker may have fired a slot that lay ahead.
            self.now = max(self.now, self._clock.estimate())
        return self.track_schedules(locked)

    def track_schedules(self, locked: list[Schedule]) -> list[Schedule]:
        """Returns the unit's own instances: a schedule that is read twice must be one object."""
        known = self._schedules
        self._tracked.add([each for each in locked if each.id not in known])
        return [known.setdefault(each.id, each) for each in locked]

    def add(self, model: type[M], **values: Any) -> M:
        row = self.rows.new(model, **values)
        self._new[model].append(row)
        return row

    def add_run(self, **values: Any) -> Run:
        return self.runs.add(self.add(Run, id=next(self._run_ids), created_at=self.now, **values))

    def record_change(
        self, schedule: Schedule, action: str, door: str, actor: str | None = None, **detail: Any
    ) -> None:
        self._new[Change].append(self.make_change(schedule, action, door, actor, **detail))

    def make_change(self, schedule: Schedule, action: str, door: str, actor: str | None, **detail: Any) -> Change:
        given = {key: value for key, value in detail.items() if value is not None}
        text = json.dumps(given, default=datetime.isoformat) if given else "{}"
        return self.rows.new(
            Change, schedule_id=schedule.id, at=self.now, action=action, door=door, actor=actor, detail_json=text
        )

    def report(
        self, news: News, definition: Definition, run: Run | None = None, exception: BaseException | None = None
    ) -> None:
        self.reports.append(Report(news, definition, run, exception))

    def earliest_due(self) -> datetime | None:
        """When a worker should next look at any of its schedules or runs."""
        if self._new.get(ChildNote):
            return self.now
        schedules = (*self._schedules.values(), *self._new.get(Schedule, ()))
        return min(filter(None, [self.runs.earliest_ready(), *(each.due_at for each in schedules)]), default=None)

    def save(self) -> None:
        for changed in self._tracked.take_changes():
            self.rows.update(changed)
        for rows in self._new.values():
            self.rows.insert(rows)
        self._new.clear()


@dataclass(frozen=True)
class Transactions:
    """Opens units of work. Whoever opens one, the runs that it ends are counted and its reports are published."""

    rows: Rows
    clock: Clock
    publish: Callable[[list[Report]], object]
    wakes_workers: bool = True  # A worker's own do not: it looks again by itself.

    @property
    def store(self) -> Store:
        return self.rows.store

    def run(self, work: Callable[[UnitOfWork], T], *, savepoint: bool = True, as_of: datetime | None = None) -> T:
        """Do `work` and save it in one transaction. After a deadlock it is done again, on a new unit.

        If `as_of` is still to come, the unit takes that for the present, and keeps its locks until then.
        """

        def attempt() -> tuple[T, list[Report]]:
            unit = UnitOfWork(self.rows, self.clock)
            unit.now = max(unit.now, as_of or unit.now)
            result = work(unit)
            ended = [each.run for each in unit.reports if each.run and each.news is News.ENDED]
            for total in totals_of(ended):
                unit.add(Tally, **total)
            for note in notes_of_endings(self.store, ended):
                unit.add(ChildNote, **note)
            _add_notices(unit)
            if self.wakes_workers:
                wake_workers(self.store, unit.earliest_due())
            unit.save()
            if as_of and (early := (as_of - self.clock.estimate()).total_seconds()) > 0:
                threading.Event().wait(early)  # Unlike `time.sleep`, it works under libfaketime.
            return result, unit.reports

        result, reports = self.store.atomically(attempt, savepoint=savepoint)
        if reports:
            self.store.after_commit(partial(self.publish, reports))
        return result


_PROBLEMS = {News.SLOW: Problem.SLOW, News.BROKEN: Problem.BROKEN, News.HOLIDAYS: Problem.HOLIDAYS}


def _add_notices(unit: UnitOfWork) -> None:
    if not unit.reports or unit.store.private or not site_sends_alerts():
        return
    found = []
    for each in unit.reports:
        ended = each.run if each.news is News.ENDED else None
        if problem := problem_of_ending(each.definition, ended) if ended else _PROBLEMS.get(each.news):
            found.append(Occurrence(problem, each.definition, each.run))
    for notice in notices_of(found, unit.now):
        unit.add(Notice, **notice)


def lock_runs(unit: UnitOfWork, ids: list[str]) -> list[tuple[Definition, Run]]:
    """For a worker. It waits for no lock, and leaves out the runs whose lock somebody else has."""
    return with_definitions(unit, unit.rows.lock_free(Run, ids))


def with_definitions(unit: UnitOfWork, locked: list[Run]) -> list[tuple[Definition, Run]]:
    """`lock_runs`, for runs whose own rows are locked already."""
    keys = list({run.schedule_id for run in locked if run.schedule_id})
    schedules = {each.id: each for each in unit.track_schedules(unit.rows.lock_free(Schedule, keys))}
    runs = unit.runs.track([run for run in locked if run.schedule_id is None or run.schedule_id in schedules])
    unit.runs.load(schedules.values())
    return [(schedules[run.schedule_id] if run.schedule_id else call_of(run), run) for run in runs]
