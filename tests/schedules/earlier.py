"""Schedules as an earlier release could store them, which a new one is refused for."""

from django_chronis import scheduler
from django_chronis.transfer.bulk_import import import_records


def stored(trigger_args, next_fire_at, **others):
    """The job "old", by way of an export."""
    record = {"format": 2, "id": "old", "function": "note", "trigger_args": trigger_args, "next_fire_at": next_fire_at}
    import_records(scheduler.gateway.caller(), lambda: iter([(1, record | others)]))
    return scheduler.get_job("old")
