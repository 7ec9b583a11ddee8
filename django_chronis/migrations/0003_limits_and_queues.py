from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0002_windows_and_causes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "name",
                    django_chronis.models.schema.ExactField(
                        max_length=190, primary_key=True, serialize=False, verbose_name="name"
                    ),
                ),
                ("paused_at", django_chronis.models.schema.InstantField()),
                ("paused_until", django_chronis.models.schema.InstantField(null=True)),
                ("reason", django_chronis.models.schema.UnicodeTextField()),
                ("released_through", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "queue",
                "verbose_name_plural": "queues",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Semaphore",
            fields=[
                ("key", django_chronis.models.schema.ExactField(max_length=390, primary_key=True, serialize=False)),
                ("starts_json", django_chronis.models.schema.UnicodeTextField(default="[]")),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="run",
            name="lock",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="owner",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="ticket",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="waits_for",
            field=django_chronis.models.schema.ExactField(max_length=390, null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="lock",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="lock"),
        ),
        migrations.AddField(
            model_name="schedule",
            name="queue_paused_at",
            field=django_chronis.models.schema.InstantField(null=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="started_through",
            field=models.BigIntegerField(null=True),
        ),
        migrations.CreateModel(
            name="BlockedRun",
            fields=[
                ("id", django_chronis.models.schema.ExactField(max_length=64, primary_key=True, serialize=False)),
                ("key", django_chronis.models.schema.ExactField(max_length=390)),
                ("rank", models.SmallIntegerField()),
                ("since", django_chronis.models.schema.InstantField()),
                ("unblocked_at", django_chronis.models.schema.InstantField(null=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["key", "rank", "since", "id"], name="chronis_blocked"),
                    django_chronis.models.schema.SparseIndex(
                        fields=["unblocked_at"], name="chronis_unblocked", present="unblocked_at"
                    ),
                ],
            },
        ),
    ]
