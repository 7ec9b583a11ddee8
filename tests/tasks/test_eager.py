"""EAGER. None of these tests may use the database."""

import asyncio
from contextlib import contextmanager

import pytest

from django_chronis.tasks import enqueue_many

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]
seen = []


@contextmanager
def noting(run):
    seen.append((run.function, run.args))
    yield


@pytest.fixture
def eager(mill, settings):
    settings.TASKS = {"default": {**settings.TASKS["default"], "OPTIONS": {"EAGER": True}}}
    settings.CHRONIS = {"MIDDLEWARE": [f"{__name__}.noting"]}
    seen.clear()
    return mill


def test_it_runs_at_once_through_middleware_with_every_option(eager, heard):
    told = []
    options = {
        "retry": 3,
        "timeout": 5,
        "unique": "k",
        "debounce": 60,
        "expires": "1m",
        "lock": "l",
        "retry_on": OSError,
    }
    result = eager.who.using(owner="ada", metadata={"a": 1}, **options).enqueue((1, 2))
    assert result.return_value[2:6] == [[[1, 2]], {}, "ada", {"a": 1}]
    assert (seen, told) == ([("tests.tasks.mill.tasks.who", [[1, 2]])], [])
    assert heard(result) == [("enqueued", "READY", 0), ("started", "RUNNING", 1), ("finished", "SUCCESSFUL", 1)]
    assert eager.who.get_result(result.id).join().status == "SUCCESSFUL"


def test_its_exception_reaches_the_caller(eager):
    with pytest.raises(ValueError, match="no flour"):
        eager.fail.using(retry=3, job_id="bake").enqueue()
    assert (len(seen), eager.fail.get_result("bake").errors[0].exception_class) == (1, ValueError)


def test_async_tasks_contexts_and_batches_work(eager):
    assert asyncio.run(eager.aecho.aenqueue(7)).return_value == 7
    assert eager.describe.enqueue(0).return_value[1:3] == ["RUNNING", 1]
    assert [each.return_value for each in enqueue_many(map(eager.aecho.prepare, "ab"))] == ["a", "b"]
