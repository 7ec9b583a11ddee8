"""The few schedules that the dashboard shows, found by short index reads however many there are."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast, Coalesce

from django_chronis.admin.console.columns import BULKY_IN_SCHEDULE
from django_chronis.admin.console.visit import OF_KIND, kind_of
from django_chronis.db.store import Store
from django_chronis.models import Schedule
from django_chronis.models.call import as_schedule
from django_chronis.statuses import FAILURES, JobStatus, RunStatus

SHOWN = 8
OVERDUE_AFTER = timedelta(minutes=1)
RECENT = timedelta(hours=24)
_READ = SHOWN + 1  # The extra one says whether there are more.
_BUSY_LANES = 40
_KEY = Cast("id", CharField())
_SUBJECT = Coalesce(Cast("schedule_id", CharField()), _KEY)  # Of a run: its schedule's key, or else its own.
_RUN_OF_KIND = {
    "job": Q(schedule__function__isnull=False) | Q(schedule=None, event_json=None),
    "rule": Q(schedule__isnull=False, schedule__function=None) | Q(schedule=None, event_json__isnull=False),
}


class Found(NamedTuple):
    schedule: Schedule
    at: datetime  # When it was or will be due, or when it went wrong.


@dataclass(frozen=True)
class Attention:
    """A list that is longer than SHOWN is incomplete."""

    overdue: list[Found]
    failing: list[Found]
    missed: list[Found]
    broken: list[Found]
    upcoming: list[Found]


class _Read(NamedTuple):
    name: str  # Of the list that it is for.
    rows: "QuerySet[Any, Any]"  # Each is a schedule's key and a time.
    repeats: bool = False  # Whether they are runs, of which one schedule can have many.


def gather(store: Store, kinds: list[str], now: datetime) -> Attention:
    """Among the kinds of schedule that the reader may see."""
    keys = _read_together(store, [*_by_lane(store, kinds, now), *_by_outcome(store, kinds, now)])
    every = {key for each in keys.values() for key in each}
    schedules = store.schedules.defer(*BULKY_IN_SCHEDULE).filter(id__in=[key for key in every if key.isdecimal()])
    alone = store.runs.defer("args_json", "kwargs_json", "traceback", "log").filter(
        id__in=[key for key in every if not key.isdecimal()]
    )
    rows = {str(each.pk): each for each in schedules} | {run.pk: as_schedule(run) for run in alone}

    def found(name: str) -> list[Found]:
        present = [Found(rows[key], at or now) for key, at in keys[name].items() if key in rows]
        return [each for each in present if kind_of(each.schedule) in kinds]

    # A schedule is due at a skipped slot too, so that the slot is recorded.
    fires = [(schedule, schedule.next_fire() if schedule.skips else at) for schedule, at in found("upcoming")]
    return Attention(
        # Jobs first: a rule that waits for its consumer is no fault of the workers.
        overdue=sorted(found("overdue"), key=lambda each: (each.schedule.is_rule, each.at)),
        # Live ones first, so that a flood of failed one-shots does not bury them.
        failing=sorted(found("failing"), key=lambda each: (each.schedule.ended_at is not None, now - each.at)),
        missed=sorted(found("missed"), key=lambda each: now - each.at),
        broken=found("broken"),
        upcoming=sorted((Found(schedule, at) for schedule, at in fires if at), key=lambda each: each.at),
    )


def _by_lane(store: Store, kinds: list[str], now: datetime) -> Iterator[_Read]:
    """The due index is in order of time only within a lane, so the lanes with the earliest heads are read."""
    heads = [
        (not lane.queue, at, pending, lane.text)
        for lane, pending, at in store.heads()
        if ("job" if lane.queue else "rule") in kinds
    ]
    cutoff = now - OVERDUE_AFTER
    for _, _, pending, lane in sorted(head for head in heads if head[1] < cutoff)[: 2 * _READ]:  # A lane has two heads.
        if pending:
            waiting = store.runs.filter(lane=lane, ready_at__lt=cutoff).order_by("ready_at")
            yield _Read("overdue", waiting.values_list(_SUBJECT, "ready_at"), repeats=True)
        else:
            due = store.schedules.filter(lane=lane, due_at__lt=cutoff).order_by("due_at")
            yield _Read("overdue", due.values_list(_KEY, "due_at"))
    armed = sorted((at, lane) for _, at, pending, lane in heads if not pending)
    behind, ahead = [lane for at, lane in armed if at < cutoff], [lane for at, lane in armed if at >= cutoff]
    for lane in behind[:_BUSY_LANES] + ahead[: 2 * _READ]:
        coming = store.schedules.filter(lane=lane, due_at__gte=cutoff, paused_at=None).order_by("due_at")
        yield _Read("upcoming", coming.values_list(_KEY, "due_at"))


def _by_outcome(store: Store, kinds: list[str], now: datetime) -> Iterator[_Read]:
    schedules = store.schedules.filter(OF_KIND[kinds[0]] if len(kinds) == 1 else Q())
    runs = store.runs.filter(_RUN_OF_KIND[kinds[0]] if len(kinds) == 1 else Q())
    broken = schedules.filter(status=JobStatus.BROKEN.value).order_by("ended_at")
    yield _Read("broken", broken.values_list(_KEY, "updated_at"))
    uncancelled = schedules.exclude(status=JobStatus.CANCELLED.value)
    for status in FAILURES:
        failed = uncancelled.filter(last_run_status=status.value).values_list(_KEY, "last_run_at")
        yield _Read("failing", failed.filter(ended_at=None).order_by("-ended_at", "-last_run_at"))
        yield _Read("failing", failed.filter(ended_at__gte=now - RECENT).order_by("-ended_at"))
        alone = runs.alone().filter(status=status.value, finished_at__gte=now - RECENT).order_by("-finished_at")
        yield _Read("failing", alone.values_list(_SUBJECT, "started_at"))
    missed = runs.filter(status=RunStatus.MISSED.value, finished_at__gte=now - RECENT).order_by("-finished_at")
    yield _Read("missed", missed.values_list(_SUBJECT, "scheduled_for"), repeats=True)


def _read_together(store: Store, reads: list[_Read]) -> dict[str, dict[str, datetime | None]]:
    """In one query. Django's union() refuses a LIMIT in its parts on SQLite."""
    connection, parts, params = store.connection, [], []
    for number, read in enumerate(reads):
        rows = read.rows[:_READ]
        rows.query.subquery = True
        sql, values = rows.query.get_compiler(connection=connection).as_sql()
        parts.append(f"SELECT {number}, part.* FROM ({sql}) part")
        params.extend(values)
    found: dict[str, dict[str, datetime | None]] = defaultdict(dict)
    with connection.cursor() as cursor:
        store.dialect.keep_offsets(cursor)
        cursor.execute(" UNION ALL ".join(parts), params)
        fetched = cursor.fetchall()
    for number, key, at in fetched:
        found[reads[number].name].setdefault(key, at and store.dialect.time_from(connection, at))
    for number, count in Counter(number for number, _, _ in fetched).items():
        if count == _READ and reads[number].repeats:
            _read_on(reads[number].rows, found[reads[number].name])
    return found


def _read_on(runs: "QuerySet[Any, Any]", found: dict[str, datetime | None]) -> None:
    """Past the runs of the schedules that were found, which may hide any number of others."""
    while len(found) < _READ:
        others = runs.exclude(schedule_id__in=[key for key in found if key.isdecimal()]).exclude(id__in=list(found))
        if not (rows := list(others[:_READ])):
            return
        for key, at in rows:
            found.setdefault(key, at)
