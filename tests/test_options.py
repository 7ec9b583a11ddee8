"""What must be spelled out beside `options.py`, for type checkers and for the database, agrees with it."""

from dataclasses import fields

import pytest

from django_chronis import JobInfo
from django_chronis.admin.schedules.schedule_forms import JobForm
from django_chronis.api.types import Options
from django_chronis.models import Schedule
from django_chronis.models.call import CALL_OPTIONS
from django_chronis.options import OPTIONS, SITE_OPTIONS, TASK_OPTIONS
from django_chronis.tasks import ChronisTask

pytestmark = pytest.mark.once


@pytest.mark.parametrize("option", OPTIONS.values(), ids=OPTIONS)
def test_an_option_has_its_column_its_types_and_its_box(option):
    assert {option.name, option.spelling} <= Options.__optional_keys__
    assert option.name in {each.name for each in fields(JobInfo)} & JobForm.base_fields.keys()
    assert getattr(Schedule(), option.name) == option.default or option.name in SITE_OPTIONS


def test_a_task_takes_and_stores_each_of_its_options():
    assert {each.spelling for each in TASK_OPTIONS} <= {each.name for each in fields(ChronisTask)}
    assert {each.name for each in TASK_OPTIONS} == CALL_OPTIONS.keys() - {"task_backend"}
