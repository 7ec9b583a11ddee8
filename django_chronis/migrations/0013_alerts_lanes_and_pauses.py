"""Only data, since PostgreSQL cannot alter a table in the transaction that has changed its rows."""

from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Substr

_LIVE = ("scheduled", "running", "paused", "broken")
_UNFINISHED = ("pending", "running")
_BATCH = 1000


def forwards(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("django_chronis", model)._base_manager.using(schema_editor.connection.alias)

    _detach_alerts(rows)
    _rewrite_lanes(rows)
    for queue in rows("Queue"):
        times = {"paused_at": queue.paused_at, "paused_until": queue.paused_until}
        rows("QueuePause").create(queue=queue.name, reason=queue.reason, door="upgrade", **times)
    _take_queue_pauses_off_schedules(rows)


def _batches(found: Any) -> Iterator[list[Any]]:
    keys = list(found.values_list("pk", flat=True))
    for start in range(0, len(keys), _BATCH):
        yield keys[start : start + _BATCH]


def _detach_alerts(rows: Any) -> None:
    """Each was a one-shot rule."""
    channels = "scheduler.alert.email", "scheduler.alert.adapter"
    for keys in _batches(rows("Schedule").filter(target__in=channels, kind="rule", queue="alerts")):
        for run in rows("Run").filter(schedule__in=keys).annotate(channel=F("schedule__target")):
            before = run.id
            run.id, run.schedule_id, run.sequence, run.lane = f"alert_{before}", None, 1, f"5//{run.channel}"
            run.ready_at = run.due_at if run.status == "pending" else None
            rows("Run").bulk_create([run])
            rows("Attempt").filter(run=before).update(run=run.id)
        for model in "Run", "Change", "Tag":
            rows(model).filter(schedule__in=keys)._raw_delete(rows(model).db)
        rows("Schedule").filter(id__in=keys)._raw_delete(rows("Schedule").db)


def _rewrite_lanes(rows: Any) -> None:
    """A lane no longer begins with a plus sign, and the runs that somebody asked for have lanes of their own."""
    unfinished = rows("Run").filter(status__in=_UNFINISHED)
    for live in rows("Schedule").filter(status__in=_LIVE), unfinished:
        live.filter(lane__startswith="+").update(lane=Substr("lane", 2))
    for key, lane in list(unfinished.filter(manual=True, catch_up=False).exclude(lane=None).values_list("id", "lane")):
        unfinished.filter(id=key).update(lane=lane.replace("/", "!", 1))


def _take_queue_pauses_off_schedules(rows: Any) -> None:
    """A claim that meets any of a schedule's runs works out again which of them may start."""
    held = rows("Schedule").filter(status="paused", queue_paused_at__isnull=False, held=False)
    held.filter(paused_at__isnull=False).update(due_at=F("paused_until"))
    lane = Subquery(rows("Schedule").filter(id=OuterRef("schedule_id")).values("lane"))
    far_back = Q(sequence__gt=F("schedule__backlog_from"), sequence__lte=F("schedule__backlog_to"))
    for keys in _batches(held.filter(paused_at=None)):
        schedules = rows("Schedule").filter(id__in=keys)
        schedules.update(status="scheduled", due_at=F("next_slot"))
        schedules.filter(active_runs__gt=0).update(status="running")
        waiting = rows("Run").filter(schedule__in=keys, status="pending", ready_at=None).exclude(cause="limit")
        for runs in _batches(waiting.filter(Q(schedule__backlog_from=None) | ~far_back)):
            rows("Run").filter(id__in=runs).update(ready_at=F("due_at"), lane=lane)


class Migration(migrations.Migration):
    dependencies = [("django_chronis", "0012_runs_that_stand_alone")]

    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
