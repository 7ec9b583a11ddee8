"""0001_initial, with InstantField for each DateTimeField. It makes the same tables, and also where USE_TZ is off.

A database that has had 0001_initial counts as having had this.
"""

from importlib import import_module

from django.db import migrations, models
from django.db.migrations.operations.base import Operation

from django_chronis.models.schema import InstantField


def _with_instants(operation: Operation) -> Operation:
    if not isinstance(operation, migrations.CreateModel):
        return operation
    fields = [
        (name, InstantField(**field.deconstruct()[3]) if isinstance(field, models.DateTimeField) else field)
        for name, field in operation.fields
    ]
    return migrations.CreateModel(**{**operation.deconstruct()[2], "fields": fields})


class Migration(migrations.Migration):
    initial = True
    replaces = [("django_chronis", "0001_initial")]
    operations = list(map(_with_instants, import_module(f"{__package__}.0001_initial").Migration.operations))
