"""0001_initial has DateTimeFields where the models have InstantFields. Both make the same column."""

from collections.abc import Iterator
from importlib import import_module

from django.conf import settings
from django.db import migrations, models
from django.db.migrations.operations.base import Operation

from django_chronis.models.schema import InstantField

_INITIAL = "0001_initial"


def alterations() -> Iterator[Operation]:
    """From the one class to the other, for the migrations' state alone."""
    for operation in import_module(f"{__package__}.{_INITIAL}").Migration.operations:
        for name, field in _instants(operation).items():
            yield migrations.AlterField(operation.name, name, field)


def make_applicable(migration: migrations.Migration) -> None:
    """Where USE_TZ is off, a DateTimeField refuses the aware times in 0001_initial's check constraint."""
    if not settings.USE_TZ and (migration.app_label, migration.name) == ("django_chronis", _INITIAL):
        migration.operations = list(map(_with_instants, migration.operations))


def _with_instants(operation: Operation) -> Operation:
    if not (instants := _instants(operation)):
        return operation
    given = operation.deconstruct()[2]
    fields = dict(given.pop("fields")) | instants
    return migrations.CreateModel(**given, fields=list(fields.items()))


def _instants(operation: Operation) -> dict[str, InstantField]:
    fields = operation.fields if isinstance(operation, migrations.CreateModel) else []
    return {name: InstantField(**each.deconstruct()[3]) for name, each in fields if type(each) is models.DateTimeField}
