"""Rewrites what earlier releases stored in their own ways, so that the rest of the package knows one shape."""

import json
import zlib
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import migrations
from django.db.models import F, Q

_LIVE = ("scheduled", "running", "paused", "broken")
_TICK = timedelta(microseconds=1)
_RECENT = 1000  # Of a schedule's runs.


def forwards(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("django_chronis", model)._base_manager.using(schema_editor.connection.alias)

    reshape(rows)


def reshape(rows: Any) -> None:
    _give_missed_events_their_cause(rows)
    _resume_unknown_timings(rows)
    _drop_checksums(rows)
    _drop_overtaken_snoozes(rows)
    _give_snoozes_windows(rows)


def _give_missed_events_their_cause(rows: Any) -> None:
    """In 0.1.0 only the event said that its slot was missed."""
    waiting = rows("Run").filter(status__in=("pending", "running"), cause=None, reason__isnull=False)
    for key, event in waiting.exclude(event_json=None).values_list("id", "event_json").iterator():
        if _read(event).get("type") == "scheduler.missed":
            rows("Run").filter(id=key).update(cause="late")


def _resume_unknown_timings(rows: Any) -> None:
    """A worker of 0.1.0 marked as broken the kinds of timing that came later. A worker checks each again."""
    broken = rows("Schedule").filter(status="broken", reason__contains="Unknown type of")
    broken.filter(paused_at=None, held=False).update(status="scheduled", reason=None, due_at=F("next_slot"))
    broken.update(status="paused", reason="Paused.", due_at=F("paused_until"))


def _drop_checksums(rows: Any) -> None:
    """Types whose checksum does not fit belong to arguments that 0.1.0 has replaced since, with plain ones."""
    typed = rows("Schedule").exclude(argument_types_json=None)
    for key, column, args, kwargs in typed.values_list(
        "id", "argument_types_json", "args_json", "kwargs_json"
    ).iterator():
        stored, texts = _read(column), {"args": args, "kwargs": kwargs}
        if stored and all(
            name in texts and isinstance(each, dict) and each.keys() == {"types", "of"} for name, each in stored.items()
        ):
            kept = {
                name: each["types"] for name, each in stored.items() if each["of"] == zlib.crc32(texts[name].encode())
            }
            rows("Schedule").filter(id=key).update(argument_types_json=json.dumps(kept) if kept else None)


def _drop_overtaken_snoozes(rows: Any) -> None:
    """A worker of 0.1.0 may have fired the snooze's own slot, which must not fire again."""
    for schedule in rows("Schedule").filter(status__in=_LIVE, snoozed_slot__isnull=False).iterator():
        windows = _windows(schedule)
        ends = [datetime.fromisoformat(each["end"]) + _TICK for each in windows if each["cause"] == "snooze"]
        if windows and schedule.next_slot not in ends:
            others = [each for each in windows if each["cause"] != "snooze"]
            rows("Schedule").filter(id=schedule.id).update(
                snoozed_slot=None, windows_json=json.dumps(others) if others else None
            )


def _give_snoozes_windows(rows: Any) -> None:
    """A snooze of 0.1.0 left no window, and recorded its slots ahead of time."""
    snoozes = rows("Change").filter(action="snooze", schedule__next_slot__isnull=False, schedule__snoozed_slot=None)
    for key in sorted(set(snoozes.filter(schedule__status__in=_LIVE).values_list("schedule_id", flat=True))):
        schedule, changes = rows("Schedule").get(id=key), rows("Change").filter(schedule=key)
        last = changes.filter(action__in=("snooze", "unsnooze")).latest("id")
        detail, until, windows = _read(last.detail_json), schedule.next_slot, _windows(schedule)
        is_current = "until" in detail and datetime.fromisoformat(detail["until"]) == until
        if not is_current or any(each["cause"] == "snooze" for each in windows):
            continue
        start = end = until - _TICK
        reason = f"Snoozed until {until.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}."
        if schedule.trigger_type != "date":
            was = datetime.fromisoformat(detail["was"]) if detail.get("was") else until
            withdrawn = _withdraw_skips(rows, schedule, last.at)
            schedule.snoozed_slot = withdrawn[-1].scheduled_for if withdrawn else max(was, until)
            start, reason = min(schedule.snoozed_slot, last.at), (withdrawn and withdrawn[0].reason) or reason
        window = {"cause": "snooze", "start": start.isoformat(), "end": end.isoformat(), "reason": reason}
        schedule.windows_json = json.dumps(sorted([*windows, window], key=lambda each: each["start"]))
        schedule.save(update_fields=["snoozed_slot", "windows_json", "last_sequence", "last_run_status"])


def _withdraw_skips(rows: Any, schedule: Any, snoozed_at: datetime) -> list[Any]:
    """Newest first. Their slots are recorded again once they have passed."""
    runs = rows("Run").filter(schedule=schedule.id)
    recent = runs.filter(sequence__gt=schedule.last_sequence - _RECENT, status="skipped", cause=None)
    ahead = list(recent.filter(Q(scheduled_for__gt=snoozed_at) | Q(last_slot__gt=snoozed_at)).order_by("-sequence"))
    for run in ahead:
        runs.filter(id=run.id)._raw_delete(runs.db)
        schedule.last_sequence -= run.sequence == schedule.last_sequence  # A gap would pass for pruned history.
    if ahead and schedule.last_run_status == "skipped":
        finished = runs.exclude(finished_at=None).order_by("-sequence")
        schedule.last_run_status = finished.values_list("status", flat=True).first()
    return ahead


def _windows(schedule: Any) -> list[dict[str, str]]:
    stored = _read(f'{{"all": {schedule.windows_json or "[]"}}}').get("all")
    return (
        [each for each in stored if isinstance(each, dict) and {"cause", "start", "end"} <= each.keys()]
        if isinstance(stored, list)
        else []
    )


def _read(text: str) -> dict[str, Any]:
    """A damaged row is left for a worker to set aside."""
    try:
        return value if isinstance(value := json.loads(text), dict) else {}
    except ValueError:
        return {}


class Migration(migrations.Migration):
    dependencies = [("django_chronis", "0014_queue_pauses_are_rows")]

    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
