"""Letting a run have no schedule, with as little work on a long run log as each database allows."""

from typing import Any

from django.db import migrations, models
from django.db.migrations.operations.base import Operation

from django_chronis.models.schema import SparseIndex

_ONCE = SparseIndex(fields=["schedule", "sequence"], present="schedule", unique=True, name="chronis_run_once")
_KEY = models.ForeignKey("django_chronis.schedule", models.CASCADE, related_name="runs", db_index=False, null=True)


class OptionalSchedule(Operation):
    """Django's own operations would check the foreign key again on every row, and rebuild SQLite's table twice."""

    def state_forwards(self, app_label: str, state: Any) -> None:
        migrations.RemoveConstraint("run", _ONCE.name).state_forwards(app_label, state)
        migrations.AlterField("run", "schedule", _KEY).state_forwards(app_label, state)
        migrations.AddIndex("run", _ONCE).state_forwards(app_label, state)

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        model, connection = to_state.apps.get_model(app_label, "run"), schema_editor.connection
        if not self.allow_migrate_model(connection.alias, model):
            return
        if connection.vendor == "sqlite":
            schema_editor._remake_table(model)
            return
        table, field = schema_editor.quote_name(model._meta.db_table), model._meta.get_field("schedule")
        names = {"column": schema_editor.quote_name(field.column), "type": field.db_type(connection)}
        schema_editor.execute(f"ALTER TABLE {table} {schema_editor.sql_alter_column_null % names}")
        if connection.features.supports_partial_indexes:  # Else the constraint is that index already.
            schema_editor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {_ONCE.name}")
            schema_editor.add_index(model, _ONCE)

    def database_backwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        """For `migrate zero`. The runs that have no schedule cannot be kept."""
        model, connection = to_state.apps.get_model(app_label, "run"), schema_editor.connection
        if not self.allow_migrate_model(connection.alias, model):
            return
        alone = f"FROM {model._meta.db_table} WHERE schedule_id IS NULL"
        schema_editor.execute(f"DELETE FROM django_chronis_attempt WHERE run_id IN (SELECT id {alone})")
        schema_editor.execute(f"DELETE {alone}")
        if connection.vendor == "sqlite":
            schema_editor._remake_table(model)
        elif connection.features.supports_partial_indexes:
            connection.check_constraints()
            schema_editor.remove_index(model, _ONCE)
            schema_editor.add_constraint(model, models.UniqueConstraint(fields=_ONCE.fields, name=_ONCE.name))

    def describe(self) -> str:
        return "Let a run have no schedule"
