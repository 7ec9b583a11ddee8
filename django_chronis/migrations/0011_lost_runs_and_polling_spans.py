from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0010_environment_of_a_site"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="crashes",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="forgiven",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="on_lost",
            field=models.CharField(db_default="fail", default="fail", max_length=16),
        ),
        migrations.CreateModel(
            name="PollingSpan",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("worker", django_chronis.models.schema.ExactField(max_length=190)),
                ("offer_json", django_chronis.models.schema.UnicodeTextField()),
                ("since", django_chronis.models.schema.InstantField()),
                ("until", django_chronis.models.schema.InstantField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("worker", "since"), name="chronis_span_once")],
            },
        ),
    ]
