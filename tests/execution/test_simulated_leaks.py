"""Under `simulate` a job uses the test's own connection, which must outlive whatever the job leaves on it."""

import pytest
from django.db import IntegrityError

from django_chronis import scheduler
from django_chronis.testing import simulate
from tests.conftest import START
from tests.execution.places import rows
from tests.history import runs
from tests.site import leaking


def run(clock, *call):
    job = scheduler.once(clock.now).run(*call)
    clock.advance(seconds=1)
    return runs(job)[0]


@pytest.mark.parametrize("through", [(), ("in_sync_thread",)])
@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("atomic", "left a transaction open"),
        ("nested", "left a transaction open"),
        ("begin", "cannot open a transaction inside the test's own"),
        ("autocommit", "forbidden when an 'atomic' block is active"),
    ],
)
def test_a_job_that_opens_a_transaction_inside_the_tests_fails_alone(clock, through, how, words):
    leaking.write_row("before")
    leaked = run(clock, *through, "leave_transaction", how)
    assert (leaked.status, words in leaked.error) == ("failed", True)
    assert (run(clock, *through, "write_row", "later").status, rows()) == ("succeeded", ["before", "later"])


@pytest.mark.parametrize("how", ["atomic", "nested", "closed", "autocommit", "begin", "driver"])
def test_outside_a_test_transaction_a_job_that_leaves_one_open_fails_as_in_a_worker(transactional_db, how):
    with simulate(START) as clock:
        leaked = run(clock, "leave_transaction", how)
        assert (leaked.status, "left a transaction open" in leaked.error) == ("failed", True)
        assert (run(clock, "write_row", "later").status, rows()) == ("succeeded", ["later"])


def test_a_job_whose_writes_were_undone_after_a_query_that_it_caught_does_not_succeed(clock):
    @scheduler.function
    def write_twice():
        leaking.write_row("same")
        with pytest.raises(IntegrityError):
            leaking.write_row("same")

    undone = run(clock, write_twice)
    assert (undone.status, "was rolled back" in undone.error, rows()) == ("failed", True, [])


def test_what_a_job_leaves_reaches_neither_the_next_job_nor_the_test(clock):
    assert run(clock, "leave_state").status == "succeeded"
    assert run(clock, "read_state").result == leaking.read_state() == ["en-us", "UTC", None, None]
