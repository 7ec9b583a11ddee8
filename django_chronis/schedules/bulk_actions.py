"""Running again, or cancelling, everything that matches a filter. Each step is one short transaction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Count, F, QuerySet

from django_chronis import values
from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, JobNotFoundError
from django_chronis.models import BulkAction, Run
from django_chronis.models.call import call_of
from django_chronis.models.lanes import parse_lane
from django_chronis.runs.caller import Caller
from django_chronis.runs.failure_groups import open_failures, with_error_class
from django_chronis.runs.stored_tasks import cancel_task
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.cancellation import cancel
from django_chronis.schedules.manual_runs import retry_run, retry_task, stop_run
from django_chronis.statuses import RunStatus
from django_chronis.timing.one_shot import OneShot

RETRY, CANCEL = "retry", "cancel"
_READ = 10_000
_STEP = 200


@dataclass(frozen=True)
class RunFilter:
    """What came after `as_of` does not match. So an action takes what was counted, and nothing that fails anew."""

    as_of: datetime
    function: str | None = None
    error: str | None = None  # The class, as in a group of failures.
    queue: str | None = None
    owner: str | None = None

    def __post_init__(self) -> None:
        for name, text in self.labels.items():
            if not values.could_be_stored(text or "-"):
                raise InvalidScheduleError(f"No run has such a long or unusual {name}. Check it.", field=name)

    @property
    def labels(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in ("function", "error", "queue", "owner")}


@dataclass(frozen=True)
class BulkResult:
    done: int
    left_alone: int  # They could not be changed, such as the runs of a cancelled job.
    is_over: bool


def count_matching(caller: Caller, action: str, wanted: RunFilter) -> int:
    if action == RETRY:
        return sum(_counts_by_lane(_failed(caller, wanted), wanted).values())
    return sum(rows.count() for rows, _ in _parts(caller, action, wanted))


def act_on_matching(caller: Caller, action: str, wanted: RunFilter, *, most: int | None = None) -> BulkResult:
    """With `most`, it ends after the step that reaches so many. Call it again with the same filter for the rest."""
    done = left_alone = 0
    for rows, change in _parts(caller, action, wanted):
        left: set[Any] = set()
        while keys := sorted({*rows.values_list("pk", flat=True)[: _READ + len(left)]} - left):
            for start in range(0, len(keys), _STEP):
                if most is not None and done >= most:
                    return BulkResult(done, left_alone, is_over=False)
                step = keys[start : start + _STEP]
                changed = caller.transact(partial(_step, caller, action, wanted, rows.filter(pk__in=step), change))
                left |= {*step} - changed
                done, left_alone = done + len(changed), left_alone + len(step) - len(changed)
    return BulkResult(done, left_alone, is_over=True)


_Change = Callable[[UnitOfWork, Caller, Any], object]


def _step(
    caller: Caller, action: str, wanted: RunFilter, rows: QuerySet[Any], change: _Change, unit: UnitOfWork
) -> set[Any]:
    changed = set()
    is_alone = change in (retry_task, _cancel_task)  # The others lock their schedules for themselves.
    for row in unit.runs.track(list(unit.store.locking(rows))) if is_alone else rows.all():
        with suppress(InvalidJobStateError, JobNotFoundError):
            change(unit, caller, row)
            changed.add(row.pk)
    if changed:
        who = {"door": caller.name, "actor": caller.audited_actor}
        same = unit.store.all(BulkAction).filter(at=wanted.as_of, action=action, **who, **wanted.labels)
        if not same.update(count=F("count") + len(changed)):
            same.create(at=wanted.as_of, action=action, **who, **wanted.labels, count=len(changed))
    return changed


def _parts(caller: Caller, action: str, wanted: RunFilter) -> list[tuple[QuerySet[Any], _Change]]:
    store = caller.store
    if action == RETRY:
        failed = _narrowed(_failed(caller, wanted), wanted)
        return [(failed.filter(schedule=None), retry_task), (failed.exclude(schedule=None), _retry_slot)]
    unstarted = store.runs.filter(status=RunStatus.PENDING.value, cancelling=None, created_at__lte=wanted.as_of)
    labels = {name: text for name, text in wanted.labels.items() if text and name != "error"}
    of_jobs = unstarted.filter(  # By the job, since those that wait behind another run have no lane yet.
        schedule__function__isnull=False, **{f"schedule__{name}": text for name, text in labels.items()}
    )
    to_come = store.schedules.live().filter(
        function__isnull=False, trigger_type=OneShot.type, next_slot__isnull=False, created_at__lte=wanted.as_of
    )
    return [
        (_narrowed(unstarted.alone(), wanted), _cancel_task),
        (_with_error(of_jobs, wanted), _cancel_slot),
        (to_come.none() if wanted.error else to_come.filter(**labels), _cancel_one_shot),
    ]


def _failed(caller: Caller, wanted: RunFilter) -> QuerySet[Any]:
    return open_failures(caller.store).filter(finished_at__lte=wanted.as_of)


def _narrowed(runs: QuerySet[Any], wanted: RunFilter) -> QuerySet[Any]:
    return _with_owner_and_error(runs.filter(lane__in=_counts_by_lane(runs, wanted)), wanted)


def _counts_by_lane(runs: QuerySet[Any], wanted: RunFilter) -> dict[str, int]:
    """Of the runs that match."""
    return {
        text: count
        for text, count in _with_owner_and_error(runs, wanted).values_list("lane").annotate(count=Count("*"))
        if (lane := parse_lane(text or "")) and lane.queue
        if wanted.function in (None, lane.work) and wanted.queue in (None, lane.queue)
    }


def _with_owner_and_error(runs: QuerySet[Any], wanted: RunFilter) -> QuerySet[Any]:
    return _with_error(runs.filter(owner=wanted.owner) if wanted.owner else runs, wanted)


def _with_error(runs: QuerySet[Any], wanted: RunFilter) -> QuerySet[Any]:
    return with_error_class(runs).filter(error_class=wanted.error) if wanted.error else runs


def _retry_slot(unit: UnitOfWork, caller: Caller, run: Run) -> None:
    retry_run(caller, run.id, once=True)


def _cancel_task(unit: UnitOfWork, caller: Caller, run: Run) -> None:
    cancel_task(unit, call_of(run), run, f"Cancelled {caller.who}.")


def _cancel_slot(unit: UnitOfWork, caller: Caller, run: Run) -> None:
    stop_run(caller, run.id)


def _cancel_one_shot(unit: UnitOfWork, caller: Caller, job: Any) -> None:
    cancel(caller, job.job_id)
