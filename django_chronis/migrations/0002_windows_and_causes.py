from django.db import migrations, models

import django_chronis.models.schema
from django_chronis.migrations import _instants


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(state_operations=list(_instants.alterations())),
        migrations.AddField(
            model_name="run",
            name="cause",
            field=models.CharField(max_length=16, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="slow_since",
            field=django_chronis.models.schema.InstantField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="backlog_from",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="backlog_to",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="cause",
            field=models.CharField(max_length=16, null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="local_slot",
            field=models.CharField(max_length=48, null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="snoozed_slot",
            field=django_chronis.models.schema.InstantField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="windows_json",
            field=django_chronis.models.schema.UnicodeTextField(null=True),
        ),
    ]
