from django.db import migrations

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0003_limits_and_queues"),
    ]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="task_backend",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True),
        ),
    ]
