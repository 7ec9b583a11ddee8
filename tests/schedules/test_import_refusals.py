"""A refused import names the key of the record that caused it."""

import pytest

from django_chronis import SchedulerError, scheduler
from django_chronis.transfer.bulk_import import import_records

RULE = {"format": 1, "id": "a", "trigger_type": "cron", "trigger_args": {"cron": "0 9 * * *"}}


@pytest.mark.once
@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"id": "first"}, "job_id"),
        ({"id": ""}, "id"),
        ({"format": 0}, "format"),
        ({"format": 99}, "format"),
        ({"titel": "t"}, None),
        ({"title": 7}, "name"),
        ({"timezone": "Europe/Berlim"}, "timezone"),
        ({"timezone": "Europe/Berlim", "next_fire_at": None}, "timezone"),
        ({"trigger_args": {"cron": "0 25 * * *"}}, "cron"),
        ({"trigger_args": {"cron": "0 25 * * *"}, "next_fire_at": None}, "cron"),
        ({"function": "os.system"}, "function"),
        ({"function": "note", "on_failure": "nobody"}, "on_failure"),
        ({"function": "note", "args": ["x"], "argument_types": {"args": {"0": "uuid"}}}, "argument_types"),
        ({"payload": [1]}, "payload"),
        ({"status": "asleep"}, "status"),
        ({"next_fire_at": "teatime"}, "next_fire_at"),
        ({"paused_at": "teatime"}, "paused_at"),
        ({"end_at": "teatime"}, "end_at"),
        ({"end_at": "teatime", "next_fire_at": None}, "end_at"),
        ({"windows": [1]}, "windows"),
        ({"held": True}, "held"),
        ({"key": "k"}, "key"),
    ],
)
def test_a_refused_line_keeps_its_field(clock, change, field):
    with pytest.raises(SchedulerError, match=r"^Line 2: ") as caught:
        import_records(
            scheduler.gateway.caller(name="cli"), lambda: enumerate([RULE | {"id": "first"}, RULE | change], 1)
        )
    assert caught.value.field == field
