import inspect
from unittest import mock

import pytest

from django_chronis import SchedulerWarning, scheduler

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("error::django_chronis.SchedulerWarning")]

HOURLY = scheduler.every(hours=1)


@pytest.mark.parametrize(
    ("store", "told"),
    [
        (lambda: HOURLY.run("greet"), "missing a required argument: 'name'"),
        (lambda: HOURLY.run("greet", "Ada", True, 3), "too many positional"),
        (lambda: HOURLY.run("greet", "Ada", exited=True), "'exited'"),
        (lambda: scheduler.create_cron_job("greet", hour=9), "'name'"),
        (lambda: scheduler.create_many([HOURLY.prepare("greet", "Ada"), HOURLY.prepare("greet")])[1], "'name'"),
        (lambda: scheduler.update_job(HOURLY.run("greet", "Ada").job_id, kwargs={"name": "Bo"}), "multiple values"),
        (lambda: scheduler.update_job(HOURLY.run("note").job_id, func="greet"), "'name'"),
    ],
)
def test_arguments_that_do_not_fit_are_stored_with_one_warning_at_the_callers_line(db, store, told):
    with pytest.warns(SchedulerWarning, match=rf"do not fit greet\(name.*{told}") as warned:
        job = store()
    assert ([each.filename for each in warned], scheduler.get_job(job.job_id).function) == ([__file__], "greet")


def test_a_signature_is_read_once_and_again_for_a_new_function(db):
    scheduler.register_job_function("it", lambda order_id: None)
    with mock.patch("django_chronis.registry.annotations.inspect", wraps=inspect) as spy:
        scheduler.create_many([HOURLY.prepare("it", order_id=number) for number in range(3)])
        HOURLY.run("it", order_id=3)
    assert spy.signature.call_count == 1
    scheduler.register_job_function("it", lambda: None, replace=True)
    with pytest.warns(SchedulerWarning, match="order_id"):
        HOURLY.run("it", order_id=3)


def test_a_function_with_no_signature_takes_anything(db):
    scheduler.register_job_function("it", dict)
    assert HOURLY.run("it", a=1).kwargs == {"a": 1}
