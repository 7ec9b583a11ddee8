from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0004_tasks"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="checkpoint_json",
            field=django_chronis.models.schema.UnicodeTextField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="progress_json",
            field=django_chronis.models.schema.UnicodeTextField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="put_off",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="last_success_at",
            field=django_chronis.models.schema.InstantField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="last_success_slot",
            field=django_chronis.models.schema.InstantField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="slow_after",
            field=models.FloatField(null=True),
        ),
    ]
