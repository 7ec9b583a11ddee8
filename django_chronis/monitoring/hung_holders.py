"""Finding the runs that hang while they hold a lock, or the last place under a limit."""

import statistics
from dataclasses import dataclass
from datetime import datetime, timedelta

from django_chronis.db.store import Store
from django_chronis.models import Run
from django_chronis.models.call import definition_of
from django_chronis.models.run import run_name
from django_chronis.runs.places import QueueLimits, holders, places_under
from django_chronis.statuses import RunStatus
from django_chronis.timing import describe_duration
from django_chronis.worker.slow_runs import TIMES_THE_USUAL

_SAMPLE = 10  # Of successful runs,
_SEARCHED = 50_000  # looked for among this many of the latest.


@dataclass(frozen=True)
class Holder:
    key: str
    run_id: str
    job_id: str
    started_at: datetime

    def describe(self, now: datetime) -> str:
        kind, _, name = self.key.partition(":")
        queue = name.partition("/")[0]
        what = f"the lock {name!r}" if kind == "lock" else f"a place in the queue {queue!r}"
        took = describe_duration((now - self.started_at).total_seconds() // 60 * 60)
        return f"{run_name(self.job_id, self.run_id)} has held {what} for {took}, far longer than it usually runs"


def hung_holders(store: Store, queue_limits: QueueLimits, now: datetime, quiet: timedelta) -> dict[str, Holder]:
    """By key, where all places are taken, nothing has started for that long, and a holder is far past its usual."""
    old = store.runs.running().filter(started_at__lt=now - quiet)
    if not old.exists():
        return {}
    found = {}
    for key, ids in holders(store, queue_limits).items():
        if len(ids) < places_under(queue_limits, key):
            continue
        runs = list(old.filter(id__in=ids).select_related("schedule").order_by("started_at"))
        if len(runs) == len(ids) and (run := next((each for each in runs if _hangs(store, each, now)), None)):
            found[key] = Holder(key, run.id, definition_of(run).job_id, run.started_at or now)
    return found


def _hangs(store: Store, run: Run, now: datetime) -> bool:
    """A job that says how long it may take is believed."""
    job = definition_of(run)
    allowed = job.slow_after or job.timeout_seconds or TIMES_THE_USUAL * _usual_seconds(store, run)
    return (now - (run.started_at or now)).total_seconds() > allowed


def _usual_seconds(store: Store, run: Run) -> float:
    """Of its own schedule's runs or, failing that, of its function's. 0 if none has succeeded."""
    successes, columns = store.runs.filter(status=RunStatus.SUCCEEDED.value), ("started_at", "finished_at")
    own = successes.filter(schedule_id=run.schedule_id or 0, sequence__gt=run.sequence - _SEARCHED)
    times = list(own.order_by("-sequence").values_list(*columns)[:_SAMPLE]) if run.schedule_id else []
    if not times:
        latest = successes.order_by("-finished_at")
        for oldest in latest.values_list("finished_at", flat=True)[_SEARCHED : _SEARCHED + 1]:
            latest = latest.filter(finished_at__gte=oldest)
        times = list(latest.filter(lane=run.lane).values_list(*columns)[:_SAMPLE])
    return float(statistics.median([(end - start).total_seconds() for start, end in times if start and end] or [0]))
