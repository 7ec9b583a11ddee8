from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0005_progress_and_successes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("problem", models.CharField(max_length=16)),
                ("subject", django_chronis.models.schema.ExactField(max_length=390)),
                ("schedule_id", models.BigIntegerField(null=True)),
                ("count", models.BigIntegerField(default=1)),
                ("named_json", django_chronis.models.schema.UnicodeTextField()),
                ("at", django_chronis.models.schema.InstantField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", django_chronis.models.schema.ExactField(max_length=410, primary_key=True, serialize=False)),
                ("problem", models.CharField(max_length=16, null=True)),
                ("schedule_id", models.BigIntegerField(null=True)),
                ("count", models.BigIntegerField(default=0)),
                ("named_json", django_chronis.models.schema.UnicodeTextField(default="[]")),
                ("seen_at", django_chronis.models.schema.InstantField(null=True)),
                ("due_at", django_chronis.models.schema.InstantField(null=True)),
                ("told_at", django_chronis.models.schema.InstantField(null=True)),
                ("recovered_at", django_chronis.models.schema.InstantField(null=True)),
                ("relapsed", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    django_chronis.models.schema.SparseIndex(fields=["due_at"], name="chronis_untold", present="due_at")
                ],
            },
        ),
    ]
