"""The batch SQL leaves any field that is not of a plain type to convert its own values."""

from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from django.db import connection, models
from django.test.utils import isolate_apps

from django_chronis import scheduler
from django_chronis.store.batches import BatchRows


@pytest.fixture
def model(transactional_db):
    with isolate_apps("tests.site"):

        class Odd(models.Model):
            id = models.BigAutoField(primary_key=True)
            data = models.JSONField()
            key = models.UUIDField()
            price = models.DecimalField(max_digits=5, decimal_places=2)
            length = models.DurationField()

            class Meta:
                app_label = "site"

        with connection.schema_editor() as editor:
            editor.create_model(Odd)
        yield Odd
        with connection.schema_editor() as editor:
            editor.delete_model(Odd)


def test_a_new_type_of_field_is_written_and_read_as_the_orm_would(model):
    rows = BatchRows(scheduler._caller().store)
    values = {"data": {"a": [1]}, "key": UUID(int=7), "price": Decimal("1.50"), "length": timedelta(seconds=90)}
    rows.insert([rows.new(model, **values), rows.new(model, **values)])
    first, second = rows.load(model.objects.order_by("id"))
    assert {name: getattr(first, name) for name in values} == values

    changed = [(row, vars(row).copy()) for row in (first, second)]
    first.data, second.price = {"b": None}, Decimal("2.25")
    rows.update(changed)
    assert list(model.objects.order_by("id").values_list("data", "price")) == [
        ({"b": None}, Decimal("1.50")),
        ({"a": [1]}, Decimal("2.25")),
    ]
