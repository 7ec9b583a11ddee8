import pytest
from django.db import DatabaseError, connection, transaction

from django_chronis import scheduler
from django_chronis.models import Schedule
from tests.history import fresh, history


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"kind": "chore"}, "Unknown kind 'chore'"),
        ({"trigger_type": "lunar"}, "lunar"),
        ({"trigger_spec": "{"}, "cannot be read"),
        ({"kwargs_json": "{oops"}, "kwargs is not JSON"),
        ({"args_json": "7"}, "args should look like []"),
        ({"overlap": "maybe"}, "maybe"),
        ({"retry_delay_seconds": -1e300}, "retry_delay_seconds"),
        ({"misfire_threshold_seconds": 1e300}, "misfire_threshold_seconds"),
        ({"jitter": -1e300}, "jitter"),
    ],
)
def test_an_unreadable_row_is_set_aside_and_reported_once(clock, caplog, damage, cause):
    bad = scheduler.every(minutes=10).run("note")
    good = scheduler.every(minutes=15).run("note")
    Schedule.objects.filter(job_id=bad.job_id).update(**damage)
    clock.advance(minutes=30)
    assert (fresh(bad).status, history(bad)) == ("broken", [])
    assert cause in fresh(bad).reason
    assert caplog.text.count("is broken") == 1
    assert history(good) == ["10:15 succeeded", "10:30 succeeded"]


def test_a_row_damaged_while_its_retry_waits_is_set_aside_until_mended(clock):
    job = scheduler.every(hours=1).config(retry=1).run("fail", times=1)
    clock.advance(hours=1)
    Schedule.objects.update(kwargs_json="{")
    clock.advance(minutes=10)
    assert (fresh(job).status, history(job)) == ("broken", ["11:00 pending"])
    scheduler.update_job(job.job_id, kwargs={"times": 1})
    clock.advance()
    assert (fresh(job).status, history(job)) == ("scheduled", ["11:00 succeeded"])


@pytest.mark.parametrize("column", ["due_at", "end_at"])
def test_a_time_that_no_driver_could_read_is_refused_by_the_table(clock, column):
    scheduler.every(hours=1).run("note")
    unreadable = {"postgresql": "infinity", "mysql": "0000-00-00", "sqlite": "soon"}[connection.vendor]
    with pytest.raises(DatabaseError), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"UPDATE django_chronis_schedule SET {column} = %s", [unreadable])


def test_json_of_the_wrong_shape_is_listed_and_can_be_replaced(clock):
    job = scheduler.on(hour=9).run("note")
    Schedule.objects.update(trigger_args_json="[7]")
    assert fresh(job).trigger_args == {}
    assert scheduler.update_job(job.job_id, hour=11).description == "At 11:00 every day (UTC)"
