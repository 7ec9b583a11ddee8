from typing import Any

from django.db import migrations


class AllowNull(migrations.AlterField):
    """For a foreign key. `AlterField` would drop the constraint, and check every row again when it adds it back."""

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        model, connection = to_state.apps.get_model(app_label, self.model_name), schema_editor.connection
        if connection.vendor == "sqlite":
            super().database_forwards(app_label, schema_editor, from_state, to_state)
        elif self.allow_migrate_model(connection.alias, model):
            field = model._meta.get_field(self.name)
            names = {"column": schema_editor.quote_name(field.column), "type": field.db_type(connection)}
            change = schema_editor.sql_alter_column_null % names
            schema_editor.execute(f"ALTER TABLE {schema_editor.quote_name(model._meta.db_table)} {change}")

    def database_backwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        super().database_forwards(app_label, schema_editor, from_state, to_state)
