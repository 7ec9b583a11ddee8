"""Typed arguments, and the task queues that a job is handed to."""

import json
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.importers.kombu_json import typed_value
from tests.handoff.inline import decorate, divide
from tests.tasks.conftest import mill

__all__ = ["decorate", "mill"]

pytestmark = [pytest.mark.services, pytest.mark.once, pytest.mark.both_djangos]

HOURLY = scheduler.every(hours=1)


def test_a_celery_message_has_the_same_types(clock):
    from celery import Celery

    with Celery(set_as_current=False, fixups=[], broker="memory://") as app, app.connection() as connection:
        HOURLY.run(scheduler.function(app.task(divide, shared=False)), by=[UUID(int=7), Decimal("1.50"), clock.now])
        given = clock.now
        clock.advance(hours=1)
        _, kwargs, _ = connection.SimpleQueue("celery").get_nowait().decode()
    assert kwargs == {"by": [UUID(int=7), Decimal("1.50"), given]}


def test_what_a_queue_cannot_carry_is_refused_at_once(decorate, db):
    with pytest.raises(InvalidScheduleError, match=r"Celery cannot send.*timedelta|plain JSON.*timedelta"):
        HOURLY.run(scheduler.function(decorate(divide)), timedelta(hours=1))
    assert scheduler.query_jobs() == []


def test_a_task_of_our_own_backend_takes_only_json(mill, db):
    job = HOURLY.run("note", date(2027, 3, 1))
    with pytest.raises(InvalidScheduleError, match="plain JSON"):
        scheduler.update_job(job.job_id, func=mill.echo)
    with pytest.raises(TypeError, match="Unsupported type"):
        mill.echo.enqueue(date(2027, 3, 1))


def test_what_celery_wrote_is_read_as_celery_reads_it(clock):
    from kombu.utils.json import dumps

    given = [UUID(int=7), {"a": Decimal("1.50")}, clock.now, clock.now.date(), clock.now.time(), {"__type__": "date"}]
    assert repr(json.loads(dumps(given), object_hook=typed_value)) == repr(given)
    with pytest.raises(InvalidScheduleError, match="bytes"):
        json.loads(dumps(b"a"), object_hook=typed_value)


def test_a_signature_is_checked_with_the_serializer_that_will_send_it(clock):
    from celery import Celery

    with Celery(set_as_current=False, fixups=[], broker="memory://") as app:
        scheduler.register_job_function("remote", app.signature("another.service.task"))
        scheduler.register_job_function("pickled", app.task(divide, shared=False).s().set(serializer="pickle"))
        assert HOURLY.run("remote", UUID(int=7)).args == [UUID(int=7)]
        assert HOURLY.run("pickled", timedelta(hours=1)).args == [timedelta(hours=1)]
        with pytest.raises(InvalidScheduleError, match=r"Celery cannot send.*timedelta"):
            HOURLY.run("remote", timedelta(hours=1))
